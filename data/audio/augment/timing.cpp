#include "data/audio/augment/timing.h"

#include <algorithm>
#include <cmath>

#include "data/audio/resample.h"

namespace tutti::data {
namespace {

/// The noise keeps its own level, so the ratio changes too.
class Remix final : public AudioAugmentation {
 public:
  Remix(const recipe::Table& /*table*/, Index /*rate*/) {}

  void apply(Mixture& mixture, const Surroundings& around, Random& random) const override {
    const Mixture mate = around.batch_mate(random.bits());
    for (std::size_t c = 0; c < mixture.noisy.size(); ++c) {
      for (Index start = 0; start < mixture.length(); start += mate.length()) {
        const Index count = std::min(mate.length(), mixture.length() - start);
        for (Index t = 0; t < count; ++t) {
          mixture.noisy[c][start + t] =
              mixture.speech[c][start + t] + (mate.noisy[c][t] - mate.speech[c][t]);
        }
      }
    }
    mixture.origin += ", remixed with the noise of (" + mate.origin + ")";
  }

  bool spans_batch() const override { return true; }
  bool is_for_training() const override { return true; }
};

class Shift final : public AudioAugmentation {
 public:
  Shift(const recipe::Table& table, Index rate)
      : most_(std::llround(table.number("seconds", 0.5, {0, 60}) * static_cast<double>(rate))),
        same_(table.flag("same", false)) {}

  void apply(Mixture& mixture, const Surroundings& /*around*/, Random& random) const override {
    const Index choices = std::min(most_, mixture.length() / 2) + 1;
    const Index speech = random.below(choices);
    const Index noise = same_ ? speech : random.below(choices);
    const Index length = mixture.length() - std::max(speech, noise);
    for (std::size_t c = 0; c < mixture.noisy.size(); ++c) {
      Samples& noisy = mixture.noisy[c];
      Samples& voice = mixture.speech[c];
      for (Index t = 0; t < length; ++t) {
        noisy[t] = noisy[noise + t] + (voice[speech + t] - voice[noise + t]);
      }
      voice.erase(voice.begin(), voice.begin() + speech);
      mixture.clean[c].erase(mixture.clean[c].begin(), mixture.clean[c].begin() + speech);
    }
    mixture.shorten(length);
  }

  bool is_for_training() const override { return true; }
  Index margin(Index /*length*/) const override { return most_; }

 private:
  Index most_;
  bool same_;
};

/// Plays the speech or the noise faster or slower, which moves its pitch and formants too.
class Speed final : public AudioAugmentation {
 public:
  Speed(const recipe::Table& table, Index /*rate*/)
      : factor_(read_spread(table, "factor", {0.9, 1.1}, {0.5, 2})),
        of_noise_(table.choice("of", "speech", {"speech", "noise"}) == "noise") {}

  void apply(Mixture& mixture, const Surroundings& /*around*/, Random& random) const override {
    const Index rate = in_hundredths(factor_.draw(random));
    const Index length =
        std::min(mixture.length(), resampled_length(mixture.length(), rate, kUnchanged));
    const auto replay = [&](Channels& channels) {
      for (Samples& samples : channels) samples = resample(samples, rate, kUnchanged, length);
    };
    of_noise_ ? mixture.change_noise(replay) : mixture.change_speech(replay);
  }

  bool is_for_training() const override { return true; }
  Index margin(Index length) const override {
    return std::max<Index>(ceil_div(length * in_hundredths(factor_.max), kUnchanged) - length, 0);
  }

 private:
  static constexpr Index kUnchanged = 100;
  static Index in_hundredths(double factor) { return std::llround(factor * kUnchanged); }

  Spread factor_;
  bool of_noise_;
};

}  // namespace

std::unique_ptr<AudioAugmentation> make_remix(const recipe::Table& table, Index rate) {
  return std::make_unique<Remix>(table, rate);
}

std::unique_ptr<AudioAugmentation> make_shift(const recipe::Table& table, Index rate) {
  return std::make_unique<Shift>(table, rate);
}

std::unique_ptr<AudioAugmentation> make_speed(const recipe::Table& table, Index rate) {
  return std::make_unique<Speed>(table, rate);
}

}  // namespace tutti::data
