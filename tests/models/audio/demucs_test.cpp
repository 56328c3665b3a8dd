#include <cmath>
#include <numeric>

#include "core/error.h"
#include "models/model.h"
#include "recipe/recipe.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

Model demucs(const std::string& options) {
  return Model(parse_recipe("type = 'demucs'\n" + options, "r"));
}

TEST(Demucs, HasThePublishedNumberOfParameters) {
  EXPECT_EQ(demucs("").parameters().count(), 18'867'937);
  EXPECT_EQ(demucs("hidden = 64").parameters().count(), 33'533'569);
  EXPECT_EQ(demucs("hidden = 16\ndepth = 4").parameters().count(), 524'833);
}

TEST(Demucs, KeepsAnyLength) {
  const Model model = demucs("hidden = 2\ndepth = 3\nkernel = 7\nstride = 3");
  for (Index length = 1; length < 200; ++length) {
    Graph graph(Graph::Mode::Inference);
    ASSERT_EQ(model.build(graph.input({2, length, 1})).shape(), (Shape{2, length, 1}));
  }
}

TEST(Demucs, StartsFromPyTorchsDistributionsWithConvolutionsRescaled) {
  const Model model = demucs("hidden = 32\ndepth = 2");
  const std::vector<float> weights = model.initial_weights(1);
  const auto deviation = [&](const std::string& name) {
    const auto x = slice(std::span(weights),
                         *std::ranges::find(model.parameters().all(), name, &Parameter::name));
    return std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0) /
                     static_cast<double>(x.size()));
  };
  const auto uniform = [](double fan_in) { return 1 / std::sqrt(3 * fan_in); };
  EXPECT_NEAR(deviation("lstm.lstm.weight_hh_l0"), uniform(64), 0.002);
  EXPECT_NEAR(deviation("encoder.1.0.weight"), std::sqrt(0.1 * uniform(32 * 8)), 0.002);
  EXPECT_NEAR(deviation("decoder.0.2.weight"), std::sqrt(0.1 * uniform(32 * 8)), 0.002);
  EXPECT_NE(weights, model.initial_weights(2));
}

TEST(Demucs, RefusesOptionsThatItCannotBuild) {
  EXPECT_EQ(message_of<InputError>([] { demucs("resample = 3"); }),
            "r:2: resample must be 1, 2, 4 or 8");
  EXPECT_TRUE(
      contains(message_of<InputError>([] { demucs("depth = 16"); }), "too large for this stride"));
}

}  // namespace
}  // namespace tutti::test
