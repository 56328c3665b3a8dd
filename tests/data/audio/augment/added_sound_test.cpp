#include <fmt/format.h>

#include <complex>
#include <numbers>
#include <numeric>

#include "data/audio/augment/filters.h"
#include "data/audio/augment/room.h"
#include "sound/biquad.h"
#include "support/audio_splits.h"

namespace tutti::test {
namespace {

/// The amplitude of a tone, at 8 kHz.
double height_at(std::span<const float> signal, double hertz) {
  std::complex<double> sum;
  for (int t = 0; t < std::ssize(signal); ++t)
    sum += std::polar(1.0, 2 * std::numbers::pi * hertz * t / 8000) * double{signal[t]};
  return 2 * std::abs(sum) / static_cast<double>(signal.size());
}

double decibels_between(const Samples& a, const Samples& b) {
  return 10 * std::log10(energy_of({a}) / energy_of({b}));
}

/// Half a second of speech at 400 Hz, with noise at 1000 Hz that lies `snr_db` below it.
class TwoTones : public testing::Test {
 protected:
  TwoTones() {
    folder.write("speech/a.wav", sine(9000, 400.0 / 8000));
    folder.write("noise/a.wav", sine(9000, 1000.0 / 8000));
  }

  Example changed(const std::string& change, int snr_db = 100, Index epoch = 1) const {
    const std::string keys = fmt::format(
        "[train]\nclean = 'speech'\nnoise = 'noise'\nsnr_db = {}\naugment = [{{{}, probability = "
        "1}}]",
        snr_db, change);
    return audio_segments(folder, keys, 4000).load(epoch, 0);
  }

  ScratchFolder folder;
};

TEST(Biquad, HasItsGainAtTheCentreAndAtBothEnds) {
  struct Case {
    BiquadShape shape;
    double low, centre, high;
  };
  for (const Case& each : {Case{BiquadShape::Peak, 0, 12, 0}, Case{BiquadShape::LowShelf, 12, 6, 0},
                           Case{BiquadShape::HighShelf, 0, 6, 12},
                           // An analogue Butterworth at tan(pi 20 / 8000) / tan(pi / 8).
                           Case{BiquadShape::HighPass, -68.89, -3.01, 0}}) {
    for (const auto& [hertz, db] :
         {std::pair{20, each.low}, {1000, each.centre}, {3980, each.high}}) {
      Samples tone = sine(4000, hertz / 8000.0, 1);
      filter_through({Biquad(each.shape, 1000, 12, std::sqrt(0.5), 8000)}, tone);
      EXPECT_NEAR(20 * std::log10(height_at(std::span(tone).last(2000), hertz)), db, 0.05) << hertz;
    }
  }
}

TEST(Room, HasItsDirectShareAndDecaysAtItsRate) {
  for (Index seed = 0; seed < 20; ++seed) {
    Random random(seed, "room");
    Samples taps = Room{0.6, 4}.response(8000, random);
    EXPECT_EQ(std::exchange(taps[0], 0), 1);
    EXPECT_NEAR(10 * std::log10(energy_of({taps})), -4, 1e-3);
    // The low frequencies alone, 0.3 s apart.
    const Samples low = convolve(taps, band_stop(500, 4000, 8000), 160);
    EXPECT_NEAR(decibels_between({&low[800], &low[2000]}, {&low[3200], &low[4400]}), 30, 3.5);
  }
}

TEST_F(TwoTones, EachAddedNoiseHasItsRatioAndLeavesTheTarget) {
  for (const std::string type : {"noise", "babble", "hum", "clicks"}) {
    const Example example = changed(fmt::format("type = '{}', snr_db = 7", type));
    EXPECT_NEAR(decibels_between(example.clean, noise_in(example)), 7, 0.01) << type;
    EXPECT_EQ(example.clean, changed("type = 'gain', db = 0").clean);
  }
}

TEST_F(TwoTones, EachAddedNoiseIsOfItsKind) {
  const auto share = [](const Samples& noise, double hertz) {
    return std::pow(height_at(noise, hertz), 2) / 2 * 4000 / energy_of({noise});
  };
  EXPECT_GT(share(noise_in(changed("type = 'noise'")), 1000), 0.99);
  EXPECT_GT(share(noise_in(changed("type = 'babble'")), 400), 0.6);
  for (Index epoch = 1; epoch < 10; ++epoch) {
    const Samples hum = noise_in(changed("type = 'hum', hertz = 50", 100, epoch));
    double harmonics = 0;
    for (int k = 1; k <= 60; ++k) harmonics += share(hum, 50 * k);
    EXPECT_NEAR(harmonics, 1, 1e-3);
    // One click dies away within 0.14 s.
    const Samples click =
        noise_in(changed("type = 'clicks', per_second = 2, snr_db = 0", 100, epoch));
    EXPECT_LT(std::ranges::count_if(click, [](float x) { return std::abs(x) > 1e-4; }), 1130);
  }
}

TEST_F(TwoTones, MutingLeavesOnlyTheOtherPart) {
  const Example speech = changed("type = 'mute', of = 'noise'", 0);
  EXPECT_EQ(speech.noisy, speech.clean);
  EXPECT_NEAR(height_at(speech.clean, 400), 0.5, 1e-3);
  const Example noise = changed("type = 'mute', of = 'speech'", 0);
  EXPECT_EQ(peak_of({noise.clean}), 0);
  EXPECT_NEAR(height_at(noise.noisy, 1000), 0.5, 1e-3);
  EXPECT_NEAR(height_at(noise.noisy, 400), 0, 1e-3);
}

TEST_F(TwoTones, SpeedMayMoveTheNoiseAlone) {
  const Example example = changed("type = 'speed', of = 'noise', factor = 1.5", 0);
  EXPECT_NEAR(height_at(noise_in(example), 1500), 0.5, 0.01);
  EXPECT_NEAR(height_at(example.clean, 400), 0.5, 1e-3);
}

TEST_F(TwoTones, AnEqualizerTiltsOnePartAndKeepsItsPower) {
  Samples both = sine(9000, 200.0 / 8000);
  std::ranges::transform(both, sine(9000, 3000.0 / 8000), both.begin(), std::plus());
  folder.write("speech/a.wav", both);
  folder.write("noise/a.wav", both);
  const auto tilt = [](const Samples& x) {
    return std::abs(20 * std::log10(height_at(x, 200) / height_at(x, 3000)));
  };
  for (const bool of_noise : {false, true}) {
    double most = 0;
    for (Index epoch = 1; epoch < 20; ++epoch) {
      const Example example =
          changed(fmt::format("type = 'eq', of = '{}'", of_noise ? "noise" : "speech"), 5, epoch);
      EXPECT_NEAR(decibels_between(example.clean, noise_in(example)), 5, 0.01);
      EXPECT_LT(tilt(of_noise ? example.clean : noise_in(example)), 0.01);
      most = std::max(most, tilt(of_noise ? noise_in(example) : example.clean));
    }
    EXPECT_GT(most, 4);
    EXPECT_LT(most, 24);
  }
}

TEST_F(TwoTones, ASimulatedRoomLeavesADryTargetAndTheSpeechsPower) {
  folder.write("speech/a.wav", uniform_noise(4000, 1));
  const Example example = changed("type = 'room', rt60 = 0.1, direct_db = 0, target = 'dry'");
  EXPECT_EQ(example.clean, uniform_noise(4000, 1));
  EXPECT_NEAR(decibels_between(example.noisy, example.clean), 0, 0.01);
  // Half of that power is the direct sound's.
  const double direct =
      std::inner_product(example.noisy.begin(), example.noisy.end(), example.clean.begin(), 0.0);
  EXPECT_NEAR(direct / energy_of({example.clean}), std::sqrt(0.5), 0.05);
}

}  // namespace
}  // namespace tutti::test
