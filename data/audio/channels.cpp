#include "data/audio/channels.h"

#include <algorithm>

#include "core/error.h"
#include "core/terminal.h"

namespace tutti::data {

void ChannelLayout::check(const Path& path, const AudioInfo& info) const {
  if (mode != ChannelMode::Joint || info.channels == count) return;
  throw InputError("{} has {}, but the model takes {} jointly (data.channels)", path.string(),
                   counted(info.channels, "channel"), count);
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

Samples interleaved(Channels channels) {
  const Index count = std::ssize(channels);
  if (count == 1) return std::move(channels[0]);
  Samples samples(count * std::ssize(channels[0]));
  for (Index c = 0; c < count; ++c) {
    for (Index t = 0; t < std::ssize(channels[c]); ++t) samples[t * count + c] = channels[c][t];
  }
  return samples;
}

Channels separated(std::span<const float> samples, Index count) {
  Channels channels(count, Samples(std::ssize(samples) / count));
  for (Index c = 0; c < count; ++c) {
    for (Index t = 0; t < std::ssize(channels[c]); ++t) channels[c][t] = samples[t * count + c];
  }
  return channels;
}

Samples mixed_down(const Channels& channels) {
  Samples mean = channels.at(0);
  for (const Samples& channel : std::span(channels).subspan(1)) {
    std::ranges::transform(mean, channel, mean.begin(), std::plus());
  }
  for (float& sample : mean) sample /= static_cast<float>(channels.size());
  return mean;
}

}  // namespace tutti::data
