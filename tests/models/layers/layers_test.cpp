#include <fmt/ranges.h>

#include <cmath>

#include "core/error.h"
#include "models/model.h"
#include "recipe/recipe.h"
#include "support/samples.h"
#include "weights/state_dict.h"

namespace tutti::test {
namespace {

Model layered(const std::string& layers, const std::string& blocks = "") {
  const std::string text = "[model]\ntype = 'layers'\nlayers = [" + layers + "]\n" +
                           (blocks.empty() ? "" : "[model.blocks]\n" + blocks);
  return Model(parse_recipe(text, "r").table("model"), {&kEnhance, {1000, 1}, 1});
}

std::string layer_refusal(const std::string& layers, const std::string& blocks = "") {
  try {
    layered(layers, blocks);
  } catch (const InputError& error) {
    return error.what();
  }
  return "none";
}

std::string parameters_of(const Model& model) {
  std::vector<std::string> each;
  for (const Parameter& p : model.parameters().all())
    each.push_back(p.name + to_text(torch_shape(p)));
  return fmt::format("{}", fmt::join(each, " "));
}

constexpr const char* kWiden =
    "widen = [{type='conv1d', channels='$width', kernel='$kernel', padding='same', bias=false}, "
    "{type='tanh'}]\n";

TEST(Blocks, RepeatWithTheirArguments) {
  const Model model = layered(
      "{type='widen', width=2, kernel=1, name='first'}, {type='widen', kernel=3, each={width=[4, "
      "5]}},"
      "{type='widen', repeat=2, width=1, kernel=5}",
      kWiden);
  EXPECT_EQ(parameters_of(model),
            "first.0.weight[2, 1, 1] 1.0.0.weight[4, 2, 3] 1.1.0.weight[5, 4, 3] 2.0.0.weight[1, "
            "5, 5] 2.1.0.weight[1, 1, 5]");
}

TEST(Blocks, NestAndTakeSeveralInputsAndComeBackFromTheirOptions) {
  const Model model = layered(
      "{type='linear', name='a'}, {type='outer', size=3, from=['input', 'a'], name='b'}",
      kWiden +
          "outer = [{type='concat', from=['input', 'input2']}, {type='widen', kernel='$size', each={width=['$size', 1]}}]"s);
  const std::string wanted =
      "a.weight[1, 1] a.bias[1] b.1.0.0.weight[3, 2, 3] b.1.1.0.weight[1, 3, 3]";
  EXPECT_EQ(parameters_of(model), wanted);
  EXPECT_TRUE(contains(model.options(), "groups = 1, kernel = \"$kernel\""));
  const Model again(parse_recipe("[model]\n" + model.options(), "r").table("model"));
  EXPECT_EQ(parameters_of(again), wanted);
  EXPECT_EQ(again.options(), model.options());
}

TEST(Blocks, MistakesAreNamed) {
  for (const auto& [call, message] : std::vector<std::pair<std::string, std::string>>{
           {"{type='widen', width=1}", "needs the key \"kernel\", which r:5 uses"},
           {"{type='widen', width=1, kernel=1, stride=2}", "has no key \"stride\""},
           {"{type='widen', width=1, kernel=1, each={stride=[1]}}", "has no key \"stride\""},
           {"{type='widen', width=0, kernel=1}",
            "r:3: model.blocks.widen[0].channels must be at least 1"},
           {"{type='widen', repeat=2, kernel=1, each={width=[1]}}", "has 1 values for 2 repeats"},
           {"{type='widen', kernel=1, each={width=1}}", "must list a value for each repeat"},
           {"{type='widen', repeat=1001, width=1, kernel=1}", "at most 2000"},
           {"{type='linear'}", "widen is the `type` of no layer"}}) {
    EXPECT_TRUE(contains(layer_refusal(call, kWiden), message));
  }
  EXPECT_TRUE(
      contains(layer_refusal("{type='a'}", "a = [{type='b'}]\nb = [{type='a'}]"), "within itself"));
  EXPECT_TRUE(contains(layer_refusal("{type='a'}", "a = []"), "has no layers"));
  EXPECT_TRUE(contains(
      layer_refusal("{type='linear', name='x'}, {type='a'}", "a = [{type='relu', from='x'}]"),
      "neither"));
  EXPECT_TRUE(
      contains(layer_refusal("{type='a', name='n'}", "a = [{type='conv2d'}]"), "as \"n.0\""));
}

TEST(Layers, ShapeErrorsQuoteTheUsersSizes) {
  const std::string stft = "{type='stft', fft_size=20, hop=10, frequency_axis=true},";
  for (const auto& [layers, message] : std::vector<std::pair<std::string, std::string>>{
           {"{type='stft', fft_size=20, hop=10}, {type='conv2d'}",
            "gets [1, 101, 22]; `stft` gives"},
           {"{type='conv1d', stride=4}", "turn 1000 samples into 250"},
           {stft + "{type='reshape', shape=[5, -1]}", "the [11, 2] of [1, 101, 11, 2]"},
           {stft + "{type='conv2d', channels=2, kernel=[1, 3]}, {type='istft'}",
            "needs 11 frequencies, but it gets [1, 101, 9, 2]"},
           {stft + "{type='slice', axis='frequency', stop=12}",
            "outside axis 2 of [1, 101, 11, 2]"},
           {stft + "{type='softmax', axis=4}", "[1, 101, 11, 2] has no axis 4"}}) {
    EXPECT_TRUE(contains(layer_refusal(layers), message));
  }
}

TEST(Layers, NeverMixExamplesNorDependOnTheLength) {
  for (const auto& [layers, message] : std::vector<std::pair<std::string, std::string>>{
           {"{type='mean', axes=0}", "holds the examples"},
           {"{type='softmax', axis=-3}", "holds the examples"},
           {"{type='concat', from=['input', 'input'], axis=0}", "holds the examples"},
           {"{type='gru', hidden=1, axis=0}", "axis"},
           {"{type='global_avg_pool', name='a'}, {type='add', from=['input', 'a']}",
            "number of axes"},
           {"{type='layer_norm', axes=[2, -1]}", "twice"},
           {"{type='flatten'}", "cannot be flattened"},
           {"{type='linear', axis='time'}", "cannot run along time"},
           {"{type='concat', from=['input', 'input'], axis='time'}", "cannot join along time"},
           {"{type='permute', order=['channels', 'time']}", "time stay first"},
           {"{type='slice', axis='time', stop=100}", "any length"},
           {"{type='sum', axes='freq'}", "or \"frequency\""}}) {
    EXPECT_TRUE(contains(layer_refusal(layers), message));
  }
}

TEST(Layers, AnInverseTransformRecordsTheSizesOfItsTransform) {
  EXPECT_TRUE(contains(
      layered("{type='stft', fft_size=8, hop=2, window='hann'}, {type='bias'}, {type='istft'}")
          .options(),
      R"(fft_size = 8, hop = 2, name = "2", type = "istft", window = "hann")"));
  const Model twice =
      layered("{type='filter', each={size=[8, 12]}}",
              "filter = [{type='stft', fft_size='$size', hop=2}, {type='bias'}, {type='istft'}]");
  EXPECT_EQ(parameters_of(twice), "0.0.1.bias[10] 0.1.1.bias[14]");
}

TEST(Layers, OnlyFiltersHaveTheirChannelsSecondInFiles) {
  const Model model = layered(
      "{type='conv1d', channels=24, bias=false}, {type='reshape', shape=[2, 3, 4]},"
      "{type='gain', axes=[2, 3, 4]}, {type='reshape', shape=[-1]}, {type='conv1d', kernel=2, "
      "bias=false}");
  EXPECT_EQ(parameters_of(model), "0.weight[24, 1, 1] 2.weight[2, 3, 4] 4.weight[1, 24, 2]");
}

TEST(Layers, WeightNormStartsWithTheLengthsOfItsDirections) {
  const Model model = layered("{type='conv1d', kernel=2, weight_norm=true, bias=false}");
  EXPECT_EQ(parameters_of(model), "0.weight_v[1, 1, 2] 0.weight_g[1, 1, 1]");
  const Samples weights = model.initial_weights(1);
  EXPECT_FLOAT_EQ(weights[model.parameters().all().back().range.first],
                  std::hypot(weights[0], weights[1]));
}

}  // namespace

}  // namespace tutti::test
