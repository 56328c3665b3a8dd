#include "infer/upper_band.h"

#include "support/samples.h"

namespace tutti::test {
namespace {

/// At 48 kHz, for a model at 16 that has `gain` at 6 kHz and keeps 500 Hz: the gain of 12 kHz.
double upper_gain(float gain, double upper_height) {
  constexpr Index kLength = 9600;
  const Samples voice = sine(kLength, 500.0 / 48000, 0.3);
  const Samples top = sine(kLength, 6000.0 / 48000, 0.05);
  const Samples upper = sine(kLength, 0.25, upper_height);
  Samples input(kLength);
  Samples lower(kLength);
  Samples cleaned(kLength);
  for (Index t = 0; t < kLength; ++t) {
    lower[t] = voice[t] + top[t];
    input[t] = lower[t] + upper[t];
    cleaned[t] = voice[t] + gain * top[t];
  }
  Samples output = cleaned;
  UpperBand(48000, 16000).add_to(output, input, lower);
  double added = 0;
  double there = 0;
  for (Index t = kLength / 2; t < kLength; ++t) {
    added += (output[t] - cleaned[t]) * upper[t];
    there += upper[t] * upper[t];
  }
  return added / there;
}

TEST(UpperBand, GetsTheGainOfTheTopOfTheModelsBandButNoMoreThanOne) {
  for (const float gain : {0.0F, 0.1F, 0.6F, 1.0F})
    EXPECT_NEAR(upper_gain(gain, 0.05), gain, 0.005);
  EXPECT_NEAR(upper_gain(3, 0.05), 1, 0.005);
}

TEST(UpperBand, NeverComesOutFarAboveThatTop) { EXPECT_LT(upper_gain(1, 1), std::sqrt(10) * 0.05); }

}  // namespace
}  // namespace tutti::test
