#include "data/audio/augment/reverb.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "data/audio/augment/filters.h"

namespace tutti::data {
namespace {

constexpr Index kMaxResponseSeconds = 30;

Channels read_response(const Clip& clip, Range channels) {
  Channels taps = clip.read(channels, {0, clip.length()});
  if (peak_of(taps) > 0) return taps;
  throw InputError("{} has a silent channel, so it is no room response; leave it out",
                   clip.path().string());
}

/// Scales the direct sound to 1, and returns its place. A reflection can be the strongest tap, so
/// this is the peak of the first arrival that has half of that height.
Index normalise_direct_sound(Channels& taps, Index rate) {
  const float threshold = peak_of(taps) / 2;
  const auto arrival_in = [&](const Samples& channel) {
    const auto loud = [&](float tap) { return std::abs(tap) >= threshold; };
    return std::ranges::find_if(channel, loud) - channel.begin();
  };
  const Samples& nearest = *std::ranges::min_element(taps, {}, arrival_in);
  const auto first = nearest.begin() + arrival_in(nearest);
  const auto peak =
      std::ranges::max_element(first, first + std::min<Index>(rate / 400, nearest.end() - first),
                               {}, [](float tap) { return std::abs(tap); });
  amplify(taps, 1 / *peak);
  return peak - nearest.begin();
}

/// One channel of `taps` serves all of the signal's. The signal keeps its power: so speech keeps
/// its ratio to the noise, and a model learns to keep the level.
Channels in_room(Channels signal, const Channels& taps, Index direct, Index reach) {
  const double before = energy_of(signal);
  for (std::size_t c = 0; c < signal.size(); ++c) {
    const std::span<const float> own = taps[c % taps.size()];
    signal[c] =
        convolve(signal[c], own.first(std::min(direct + 1 + reach, std::ssize(own))), direct);
  }
  const double after = energy_of(signal);
  amplify(signal, static_cast<float>(after > 0 ? std::sqrt(before / after) : 1));
  return signal;
}

class Reverb final : public AudioAugmentation {
 public:
  Reverb(const recipe::Table& table, Index rate)
      : responses_(read_sources(table, "responses")),
        target_(table.choice("target", "early", {"dry", "early", "reverberant"})) {
    if (responses_.entries.empty()) table.missing("responses");
    if (target_ != "early") return;
    early_ = std::llround(table.number("early_seconds", 0.05, {0, 1}) * static_cast<double>(rate));
  }

  void apply(Mixture& mixture, const Surroundings& around, Random& random) const override {
    const Clip& clip = around.responses[random.below(std::ssize(around.responses))];
    const Index count = std::ssize(mixture.speech);
    const Index available = clip.info().channels;
    Channels taps = read_response(
        clip, available == count ? Range{0, count} : Range{random.below(available), 1});
    const Index direct = normalise_direct_sound(taps, around.rate);

    Channels wet = in_room(mixture.speech, taps, direct, mixture.length());
    if (target_ != "dry") {
      mixture.clean = in_room(std::move(mixture.clean), taps, direct,
                              target_ == "early" ? early_ : mixture.length());
    }
    for (Index c = 0; c < count; ++c) {
      for (Index t = 0; t < std::ssize(wet[c]); ++t) {
        mixture.noisy[c][t] = wet[c][t] + (mixture.noisy[c][t] - mixture.speech[c][t]);
      }
    }
    mixture.speech = std::move(wet);
    mixture.origin += ", in the room of " + clip.path().string();
  }

  double usual_probability() const override { return 0.5; }
  bool degrades() const override { return target_ != "reverberant"; }
  Sources responses() const override { return responses_; }

 private:
  Sources responses_;
  std::string target_;
  /// In samples after the direct sound.
  Index early_ = 0;
};

}  // namespace

std::unique_ptr<AudioAugmentation> make_reverb(const recipe::Table& table, Index rate) {
  return std::make_unique<Reverb>(table, rate);
}

void check_response(const Clip& clip) {
  if (clip.length() > kMaxResponseSeconds * clip.rate()) {
    throw InputError("{} is too long for a room response; cut it to {} s", clip.path().string(),
                     kMaxResponseSeconds);
  }
  // The index knows the peak of the file, but not of each channel.
  if (clip.info().channels == 1 && clip.levels().peak > 0) return;
  for (Index c = 0; c < clip.info().channels; ++c) read_response(clip, {c, 1});
}

}  // namespace tutti::data
