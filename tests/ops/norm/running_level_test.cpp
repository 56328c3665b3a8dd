#include "ops/norm/running_level.h"

#include "ops/norm/running_mean.h"
#include "support/op_check.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_DEVICE(LevelOps);

using Inputs = std::vector<Value>;

/// By its definition, for each frame afresh.
Samples direct_means(const Samples& x, const Shape& shape, double memory) {
  Samples means(x.size());
  const Index channels = shape[2];
  for (Index i = 0; i < std::ssize(x); ++i) {
    double sum = 0;
    double weights = 0;
    for (Index age = 0; age <= i / channels % shape[1]; ++age) {
      const double weight = std::exp(-static_cast<double>(age) / memory);
      sum += weight * x[i - age * channels];
      weights += weight;
    }
    means[i] = static_cast<float>(sum / weights);
  }
  return means;
}

TEST_P(LevelOps, RunningMeanWeighsEachFrameByItsAge) {
  for (const Shape& shape : {Shape{1, 1, 1}, Shape{2, 9, 3}, Shape{2, 300, 2}}) {
    const OpCase op{{shape}, [](const Inputs& in) { return running_mean(in[0], 7); }};
    EXPECT_TRUE(all_near(run_op(device(), op), direct_means(op.values()[0], shape, 7), 1e-6));
    check_gradients(device(), op);
  }
}

TEST_P(LevelOps, TheLevelIsTheRunningRootMeanSquareWithoutTheOffset) {
  // At this rate, the two memories are 25 and 50 samples.
  constexpr Index kRate = 100;
  const Shape shape{1, 600, 2};
  Samples x = uniform_noise(1200, 1);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = (i < 200 ? x[i] : x[i] / 10) + 0.5F;
  Samples centred = direct_means(x, shape, 25);
  std::ranges::transform(x, centred, centred.begin(), std::minus());
  Samples powers(600);
  for (std::size_t i = 0; i < x.size(); ++i) powers[i / 2] += centred[i] * centred[i] / 2;
  Samples levels = direct_means(powers, {1, 600, 1}, 50);
  for (float& level : levels) level = std::sqrt(level + 1e-14F);
  for (std::size_t i = 0; i < x.size(); ++i) centred[i] /= levels[i / 2];

  const auto part = [&](Value Levelled::*member) {
    return run_op(
        device(),
        {{shape}, [=](const Inputs& in) { return level_as_it_runs(in[0], kRate).*member; }, {x}});
  };
  EXPECT_TRUE(all_near(part(&Levelled::level), levels, 1e-6));
  EXPECT_TRUE(all_near(part(&Levelled::signal), centred, 2e-5));
  // It has followed the fall to a tenth of 1 / sqrt(3).
  EXPECT_NEAR(levels.back(), 0.0577, 0.005);
}

}  // namespace
}  // namespace tutti::test
