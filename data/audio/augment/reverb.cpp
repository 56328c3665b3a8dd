#include "data/audio/augment/reverb.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "data/audio/augment/filters.h"
#include "data/audio/augment/room.h"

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
  set_energy(signal, before);
  return signal;
}

struct Response {
  /// With a direct sound of 1.
  Channels taps;
  Index direct = 0;
  std::string origin;
};

class Reverb : public AudioAugmentation {
 public:
  Reverb(const recipe::Table& table, Index rate)
      : target_(table.choice("target", "early", {"dry", "early", "reverberant"})) {
    if (target_ != "early") return;
    early_ = std::llround(table.number("early_seconds", 0.05, {0, 1}) * static_cast<double>(rate));
  }

  void apply(Mixture& mixture, const Surroundings& around, Random& random) const final {
    const auto [taps, direct, origin] = draw(std::ssize(mixture.speech), around, random);
    Channels wet = in_room(mixture.speech, taps, direct, mixture.length());
    if (target_ != "dry") {
      mixture.clean = in_room(std::move(mixture.clean), taps, direct,
                              target_ == "early" ? early_ : mixture.length());
    }
    add_scaled(mixture.noisy, mixture.speech, -1);
    add_scaled(mixture.noisy, wet, 1);
    mixture.speech = std::move(wet);
    mixture.origin += ", in " + origin;
  }

  double usual_probability() const final { return 0.5; }
  bool degrades() const final { return target_ != "reverberant"; }

 private:
  virtual Response draw(Index channels, const Surroundings& around, Random& random) const = 0;

  std::string target_;
  /// In samples after the direct sound.
  Index early_ = 0;
};

class MeasuredReverb final : public Reverb {
 public:
  MeasuredReverb(const recipe::Table& table, Index rate)
      : Reverb(table, rate), responses_(read_sources(table, "responses")) {
    if (responses_.entries.empty()) table.missing("responses");
  }

  Sources responses() const override { return responses_; }

 private:
  Response draw(Index channels, const Surroundings& around, Random& random) const override {
    const Clip& clip = around.responses[random.below(std::ssize(around.responses))];
    const Index available = clip.info().channels;
    Channels taps = read_response(
        clip, available == channels ? Range{0, channels} : Range{random.below(available), 1});
    const Index direct = normalise_direct_sound(taps, around.rate);
    return {std::move(taps), direct, "the room of " + clip.path().string()};
  }

  Sources responses_;
};

class SimulatedReverb final : public Reverb {
 public:
  SimulatedReverb(const recipe::Table& table, Index rate)
      : Reverb(table, rate),
        rt60_(read_spread(table, "rt60", {0.1, 0.8}, {0.05, 10})),
        direct_db_(read_spread(table, "direct_db", {0, 15}, kDecibels)) {}

 private:
  Response draw(Index channels, const Surroundings& around, Random& random) const override {
    const Room room{rt60_.draw(random), direct_db_.draw(random)};
    Channels taps(channels);
    for (Samples& channel : taps) channel = room.response(around.rate, random);
    return {std::move(taps), 0, fmt::format("a room with an RT60 of {:.2f} s", room.rt60)};
  }

  Spread rt60_;
  Spread direct_db_;
};

}  // namespace

std::unique_ptr<AudioAugmentation> make_reverb(const recipe::Table& table, Index rate) {
  return std::make_unique<MeasuredReverb>(table, rate);
}

std::unique_ptr<AudioAugmentation> make_room(const recipe::Table& table, Index rate) {
  return std::make_unique<SimulatedReverb>(table, rate);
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
