#include "data/audio/augment/filtering.h"

#include <cmath>

#include "data/audio/augment/filters.h"
#include "sound/biquad.h"

namespace tutti::data {
namespace {

void filter_each(Channels& channels, const Samples& taps) {
  for (Samples& channel : channels) channel = convolve(channel, taps, std::ssize(taps) / 2);
}

class BandMask final : public AudioAugmentation {
 public:
  BandMask(const recipe::Table& table, Index /*rate*/)
      : width_(table.number("width", 0.2, recipe::kFraction)) {}

  void apply(Mixture& mixture, const Surroundings& around, Random& random) const override {
    // The mel scale is proportional to log(1 + f / 700 Hz).
    const double top = std::log1p(static_cast<double>(around.rate) / 2 / 700);
    const auto hertz = [&](double share) { return 700 * std::expm1(share * top); };
    const double width = random.uniform(0, width_);
    const double low = random.uniform(0, 1 - width);
    const Samples taps = band_stop(hertz(low), hertz(low + width), around.rate);
    // Until a change sets them apart, filtering one is enough.
    const bool alike = mixture.clean == mixture.speech;
    filter_each(mixture.noisy, taps);
    filter_each(mixture.speech, taps);
    if (alike) {
      mixture.clean = mixture.speech;
    } else {
      filter_each(mixture.clean, taps);
    }
  }

 private:
  double width_;
};

class Lowpass final : public AudioAugmentation {
 public:
  Lowpass(const recipe::Table& table, Index rate)
      : top_(static_cast<double>(rate) / 2),
        hertz_(read_spread(table, "hertz", {top_ / 4, top_},
                           {.low = 0, .high = top_, .exclude_low = true})),
        filters_target_(table.choice("target", "full", {"full", "filtered"}) == "filtered") {}

  void apply(Mixture& mixture, const Surroundings& around, Random& random) const override {
    const Samples taps = band_stop(hertz_.draw(random), top_, around.rate);
    filter_each(mixture.noisy, taps);
    filter_each(mixture.speech, taps);
    if (filters_target_) filter_each(mixture.clean, taps);
  }

  double usual_probability() const override { return 0.25; }
  bool degrades() const override { return !filters_target_; }
  bool cuts_treble() const override { return degrades(); }

 private:
  double top_;
  Spread hertz_;
  bool filters_target_;
};

/// Another microphone, voice or place. The signal keeps its power, so that `snr_db` still holds.
class Equalizer final : public AudioAugmentation {
 public:
  Equalizer(const recipe::Table& table, Index /*rate*/)
      : most_db_(table.number("db", 6, {0, 40})),
        of_noise_(table.choice("of", "speech", {"speech", "noise"}) == "noise") {}

  void apply(Mixture& mixture, const Surroundings& around, Random& random) const override {
    const double top = 0.45 * static_cast<double>(around.rate);
    const auto draw = [&](BiquadShape shape, double least_q, double most_q) {
      const double hertz = kLowest * std::pow(top / kLowest, random.uniform(0, 1));
      const double db = random.uniform(-most_db_, most_db_);
      return Biquad(shape, hertz, db, random.uniform(least_q, most_q), around.rate);
    };
    const std::vector sections{draw(BiquadShape::LowShelf, 0.5, 0.7),
                               draw(BiquadShape::HighShelf, 0.5, 0.7),
                               draw(BiquadShape::Peak, 0.5, 2), draw(BiquadShape::Peak, 0.5, 2)};
    const auto filter = [&](Channels& channels) {
      const double before = energy_of(channels);
      for (Samples& channel : channels) filter_through(sections, channel);
      set_energy(channels, before);
    };
    of_noise_ ? mixture.change_noise(filter) : mixture.change_speech(filter);
  }

 private:
  static constexpr double kLowest = 80;

  double most_db_;
  bool of_noise_;
};

}  // namespace

std::unique_ptr<AudioAugmentation> make_band_mask(const recipe::Table& table, Index rate) {
  return std::make_unique<BandMask>(table, rate);
}

std::unique_ptr<AudioAugmentation> make_lowpass(const recipe::Table& table, Index rate) {
  return std::make_unique<Lowpass>(table, rate);
}

std::unique_ptr<AudioAugmentation> make_equalizer(const recipe::Table& table, Index rate) {
  return std::make_unique<Equalizer>(table, rate);
}

}  // namespace tutti::data
