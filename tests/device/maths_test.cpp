#include "device/maths.h"

#include <gtest/gtest.h>

#include <functional>

#include "support/parts.h"

namespace tutti::test {
namespace {

double worst_relative_error(const std::function<float(float)>& ours, double (*exact)(double),
                            const std::function<double(double)>& input_at) {
  double worst = 0;
  for (int i = -20000; i < 20000; ++i) {
    const auto x = static_cast<float>(input_at((i + 0.5) / 20000));
    worst = std::max(worst, std::abs(ours(x) / exact(x) - 1));
  }
  return worst;
}

TEST(Maths, MatchesTheCLibraryToAFewRoundings) {
  const auto exp = [](float x) { return maths::exp(x); };
  const auto log = [](float x) { return maths::log(x); };
  const auto tanh = [](float x) { return maths::tanh(x); };
  EXPECT_LT(worst_relative_error(exp, std::exp, [](double u) { return 80 * u; }), 3e-7);
  EXPECT_LT(worst_relative_error(log, std::log, [](double u) { return std::pow(1e30, u); }), 3e-7);
  EXPECT_LT(worst_relative_error(log, std::log, [](double u) { return 1 + u / 2; }), 3e-7);
  EXPECT_LT(worst_relative_error(tanh, std::tanh, [](double u) { return 100 * u * u * u; }), 4e-7);
}

TEST(Maths, AnglesAndTheNormalDistributionMatchTheCLibrary) {
  for (int i = -20000; i < 20000; ++i) {
    const float x = static_cast<float>(i) * 0.4993F;
    ASSERT_NEAR(maths::sin(x), std::sin(double{x}), 2e-7) << x;
    ASSERT_NEAR(maths::cos(x), std::cos(double{x}), 2e-7) << x;
    const float y = 5000 * std::sin(x);
    ASSERT_NEAR(maths::atan2(y, x), std::atan2(double{y}, double{x}), 5e-7) << x;
    const float z = x / 1000;
    ASSERT_NEAR(maths::normal_cdf(z), std::erfc(-z / std::sqrt(2.0)) / 2, 3e-7) << z;
  }
}

TEST(Maths, SaturatesOnHugeInputs) {
  EXPECT_EQ(maths::sigmoid(1e30F), 1);
  EXPECT_NEAR(maths::sigmoid(-1e30F), 0, 1e-37);
  EXPECT_EQ(maths::tanh(1e30F), 1);
  EXPECT_EQ(maths::tanh(-1e30F), -1);
}

TEST(Maths, NeverHidesANaN) {
  for (const float result :
       {maths::exp(NAN), maths::log(NAN), maths::log(INFINITY), maths::tanh(NAN),
        maths::sigmoid(NAN), maths::sign(NAN), maths::sin(NAN), maths::cos(INFINITY),
        maths::atan2(NAN, 1), maths::atan2(1, NAN), maths::atan2(NAN, 0), maths::normal_cdf(NAN),
        maths::at_least(NAN, 1.0F)}) {
    EXPECT_TRUE(std::isnan(result));
  }
}

}  // namespace
}  // namespace tutti::test
