#include "data/audio/augment/added_noise.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <utility>

#include "data/audio/augment/filters.h"
#include "data/audio/augment/room.h"
#include "data/audio/mixing/noise_draw.h"
#include "sound/biquad.h"

namespace tutti::data {
namespace {

class AddedNoise : public AudioAugmentation {
 public:
  explicit AddedNoise(const recipe::Table& table)
      : snr_db_(read_spread(table, "snr_db", {5, 25}, kDecibels)) {}

  void apply(Mixture& mixture, const Surroundings& around, Random& random) const final {
    const double snr_db = snr_db_.draw(random);
    const Noise noise = draw(std::ssize(mixture.noisy), mixture.length(), around, random);
    add_scaled(mixture.noisy, noise.channels,
               noise_gain(energy_of(mixture.speech), energy_of(noise.channels), snr_db));
    mixture.origin += ", and " + noise.origin;
  }

  double usual_probability() const final { return 0.25; }

 private:
  virtual Noise draw(Index channels, Index length, const Surroundings& around,
                     Random& random) const = 0;

  Spread snr_db_;
};

class SecondNoise final : public AddedNoise {
 public:
  SecondNoise(const recipe::Table& table, Index /*rate*/) : AddedNoise(table) {}

  bool is_for_training() const override { return true; }
  bool draws_noise() const override { return true; }

 private:
  Noise draw(Index channels, Index length, const Surroundings& around,
             Random& random) const override {
    Noise noise = draw_noise(around.noise, channels, length, around.rate, random);
    if (noise.origin.empty()) noise.origin = "built-in noise";
    return noise;
  }
};

/// A crowd is heard from across a room, which is much of what tells it from the talker.
class Babble final : public AddedNoise {
 public:
  Babble(const recipe::Table& table, Index /*rate*/)
      : AddedNoise(table), voices_(read_spread(table, "voices", {3, 10}, {1, 64})) {}

  bool is_for_training() const override { return true; }

 private:
  Noise draw(Index channels, Index length, const Surroundings& around,
             Random& random) const override {
    const Index voices = std::llround(voices_.draw(random));
    Channels crowd{Samples(length)};
    for (Index i = 0; i < voices; ++i) {
      const Channels voice{around.any_speech(length, random)};
      const double below = random.uniform(0, 10);
      add_scaled(crowd, voice, noise_gain(1, energy_of(voice), below));
    }
    const Room room{random.uniform(0.2, 1), random.uniform(-10, 5)};
    Noise noise{Channels(channels), fmt::format("the babble of {} voices", voices)};
    for (Samples& channel : noise.channels)
      channel = convolve(crowd.front(), room.response(around.rate, random), 0);
    return noise;
  }

  Spread voices_;
};

/// Harmonics of uneven height, as from the mains or a motor.
class Hum final : public AddedNoise {
 public:
  Hum(const recipe::Table& table, Index rate)
      : AddedNoise(table),
        hertz_(read_spread(table, "hertz", {48, 62}, {10, 0.45 * static_cast<double>(rate)})) {}

  bool degrades() const override { return true; }

 private:
  Noise draw(Index channels, Index length, const Surroundings& around,
             Random& random) const override {
    // One period is tabulated, and read between its points.
    constexpr Index kPoints = 2048;
    constexpr double kTurn = 2 * std::numbers::pi;
    const double hertz = hertz_.draw(random);
    const double step = hertz / static_cast<double>(around.rate);
    const Index harmonics = std::min(1 + random.below(60), static_cast<Index>(0.5 / step));
    const double slope = random.uniform(0, 2);
    std::vector<double> period(kPoints + 1);
    for (Index k = 1; k <= harmonics; ++k) {
      const double height = std::pow(10, random.uniform(-1, 0)) * std::pow(k, -slope);
      std::complex<double> phasor = std::polar(height, random.uniform(0, kTurn));
      const std::complex<double> turn = std::polar(1.0, kTurn * static_cast<double>(k) / kPoints);
      for (double& point : period) point += std::exchange(phasor, phasor * turn).real();
    }
    Samples hum(length);
    for (Index t = 0; t < length; ++t) {
      const double turns = step * static_cast<double>(t);
      const double place = (turns - std::floor(turns)) * kPoints;
      const auto i = static_cast<Index>(place);
      hum[t] = static_cast<float>(std::lerp(period[i], period[i + 1], place - std::floor(place)));
    }
    return {Channels(channels, hum), fmt::format("hum at {:.0f} Hz", hertz)};
  }

  Spread hertz_;
};

/// Bursts of noise that die away, through a resonance of their own: ticks, keys, knocks and
/// cutlery.
class Clicks final : public AddedNoise {
 public:
  Clicks(const recipe::Table& table, Index /*rate*/)
      : AddedNoise(table), per_second_(read_spread(table, "per_second", {1, 10}, {0, 1000})) {}

  bool degrades() const override { return true; }

 private:
  Noise draw(Index channels, Index length, const Surroundings& around,
             Random& random) const override {
    const auto rate = static_cast<double>(around.rate);
    const auto count = static_cast<Index>(
        std::ceil(per_second_.draw(random) * static_cast<double>(length) / rate));
    // In samples, for a fall by 1/e: from 0.2 to 20 ms.
    const double decay = 2e-4 * rate * std::pow(100, random.uniform(0, 1));
    const double pitch = 0.3 * rate * std::pow(30, -random.uniform(0, 1));
    Samples clicks(length);
    for (Index i = 0; i < count; ++i) {
      Samples burst(round_up(static_cast<Index>(7 * decay) + 1, 4));
      random.fill_normal(burst);
      double height = std::pow(10, random.uniform(-1, 0));
      const double fall = std::exp(-1 / decay);
      for (float& sample : burst)
        sample *= static_cast<float>(std::exchange(height, height * fall));
      const double hertz = pitch * random.uniform(0.6, 1.5);
      const double db = random.uniform(0, 30);
      filter_through({Biquad(BiquadShape::Peak, hertz, db, 2, around.rate)}, burst);
      const Index start = random.below(length);
      for (Index t = 0; t < std::min(std::ssize(burst), length - start); ++t)
        clicks[start + t] += burst[t];
    }
    return {Channels(channels, clicks), fmt::format("{} clicks", count)};
  }

  Spread per_second_;
};

}  // namespace

std::unique_ptr<AudioAugmentation> make_second_noise(const recipe::Table& table, Index rate) {
  return std::make_unique<SecondNoise>(table, rate);
}

std::unique_ptr<AudioAugmentation> make_babble(const recipe::Table& table, Index rate) {
  return std::make_unique<Babble>(table, rate);
}

std::unique_ptr<AudioAugmentation> make_hum(const recipe::Table& table, Index rate) {
  return std::make_unique<Hum>(table, rate);
}

std::unique_ptr<AudioAugmentation> make_clicks(const recipe::Table& table, Index rate) {
  return std::make_unique<Clicks>(table, rate);
}

}  // namespace tutti::data
