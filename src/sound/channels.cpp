#include "sound/channels.h"

#include "core/error.h"
#include "core/terminal.h"

namespace tutti {

void ChannelLayout::check(std::string_view name, Index channels) const {
  if (mode != ChannelMode::Joint || channels == count) return;
  throw InputError("{} has {}, but the model takes {} jointly (data.channels)", name,
                   counted(channels, "channel"), count);
}

ChannelLayout read_channel_layout(const recipe::Table& data) {
  constexpr Index kMaxJointChannels = 64;
  const std::string mode = data.choice("channel_mode", "each", {"each", "mix", "joint"});
  if (mode == "joint") {
    return {ChannelMode::Joint, data.integer("channels", 2, {1, kMaxJointChannels})};
  }
  if (data.has("channels")) data.fail("channels", R"(applies only to channel_mode = "joint")");
  return {mode == "mix" ? ChannelMode::Mix : ChannelMode::Each};
}

std::string to_toml(const ChannelLayout& layout) {
  if (layout.mode == ChannelMode::Each) return "";
  if (layout.mode == ChannelMode::Mix) return "channel_mode = \"mix\"\n";
  return fmt::format("channel_mode = \"joint\"\nchannels = {}\n", layout.count);
}

Index read_sample_rate(const recipe::Table& data, std::optional<Index> fallback) {
  return data.integer("sample_rate", fallback, {kMinSampleRate, kMaxSampleRate});
}

}  // namespace tutti
