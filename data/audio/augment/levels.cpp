#include "data/audio/augment/levels.h"

#include <algorithm>
#include <cmath>

#include "data/audio/augment/filters.h"

namespace tutti::data {
namespace {

class Gain final : public AudioAugmentation {
 public:
  Gain(const recipe::Table& table, Index /*rate*/)
      : db_(read_spread(table, "db", {-10, 10}, kDecibels)) {}

  void apply(Mixture& mixture, const Surroundings& /*around*/, Random& random) const override {
    const auto gain = static_cast<float>(std::pow(10, db_.draw(random) / 20));
    for (Channels* signal : {&mixture.noisy, &mixture.speech, &mixture.clean})
      amplify(*signal, gain);
  }

 private:
  Spread db_;
};

class Mute final : public AudioAugmentation {
 public:
  Mute(const recipe::Table& table, Index /*rate*/)
      : of_noise_(table.choice("of", recipe::kRequired, {"speech", "noise"}) == "noise") {}

  void apply(Mixture& mixture, const Surroundings& /*around*/, Random& /*random*/) const override {
    const auto silence = [](Channels& channels) { amplify(channels, 0); };
    of_noise_ ? mixture.change_noise(silence) : mixture.change_speech(silence);
    mixture.origin += of_noise_ ? ", without the noise" : ", without the speech";
  }

  double usual_probability() const override { return 0.05; }
  bool is_for_training() const override { return true; }

 private:
  bool of_noise_;
};

class Clipping final : public AudioAugmentation {
 public:
  Clipping(const recipe::Table& table, Index /*rate*/)
      : level_(
            read_spread(table, "level", {0.3, 0.9}, {.low = 0, .high = 1, .exclude_low = true})) {}

  void apply(Mixture& mixture, const Surroundings& /*around*/, Random& random) const override {
    const auto limit = static_cast<float>(level_.draw(random) * peak_of(mixture.noisy));
    for (Samples& channel : mixture.noisy) {
      for (float& sample : channel) sample = std::clamp(sample, -limit, limit);
    }
  }

  double usual_probability() const override { return 0.25; }
  bool degrades() const override { return true; }

 private:
  Spread level_;
};

}  // namespace

std::unique_ptr<AudioAugmentation> make_gain(const recipe::Table& table, Index rate) {
  return std::make_unique<Gain>(table, rate);
}

std::unique_ptr<AudioAugmentation> make_mute(const recipe::Table& table, Index rate) {
  return std::make_unique<Mute>(table, rate);
}

std::unique_ptr<AudioAugmentation> make_clipping(const recipe::Table& table, Index rate) {
  return std::make_unique<Clipping>(table, rate);
}

}  // namespace tutti::data
