#include <numeric>

#include "core/error.h"
#include "cpu/cpu_device.h"
#include "graph/evaluator.h"
#include "models/model.h"
#include "recipe/recipe.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

constexpr const char* kSmallMask = "type = 'mask'\nfft_size = 16\nhop = 4\nhidden = 3\n";
constexpr const char* kSmallCleanUNet =
    "type = 'cleanunet'\nhidden = 2\ndepth = 3\nwidth = 4\nheads = 2\nfeed_forward = 3\n";
constexpr const char* kSmallDemucs = "type = 'demucs'\nhidden = 8\ndepth = 2\nresample = 2\n";

Model audio_model(const std::string& options, Index channels = 1) {
  return Model(parse_recipe(options, "r"), {&kEnhance, {1, channels}, channels});
}

/// To one example.
Samples response_of(const Model& model, const Samples& weights, const Samples& x) {
  const Index channels = model.signature().outputs;
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  const Value output = model.build(graph->input({1, std::ssize(x) / channels, channels}));
  graph->keep(output);
  CpuDevice cpu;
  cpu.enter();
  const Buffer aligned = upload(cpu, *cpu.make_stream(), weights);
  Evaluator evaluator(cpu, aligned.as<float>());
  evaluator.run(std::move(graph), {&x, 1});
  return evaluator.read(output);
}

std::span<float> weights_named(const Model& model, Samples& weights, const std::string& name) {
  return slice(std::span(weights),
               *std::ranges::find(model.parameters().all(), name, &Parameter::name));
}

TEST(AudioModels, HaveTheirExactNumbersOfParameters) {
  EXPECT_EQ(audio_model("type = 'mask'").parameters().count(), 264'321);
  EXPECT_EQ(audio_model("type = 'cleanunet'").parameters().count(), 46'071'937);
}

TEST(AudioModels, KeepAnyLengthAndTheirChannels) {
  for (const char* options : {kSmallMask, kSmallCleanUNet, kSmallDemucs}) {
    for (const Index channels : {1, 3}) {
      const Model model = audio_model(options, channels);
      for (Index length = 1; length < 50; ++length) {
        Graph graph(Graph::Mode::Inference);
        const Shape shape{2, length, channels};
        ASSERT_EQ(model.build(graph.input(shape)).shape(), shape) << options;
      }
      EXPECT_TRUE(all_finite(response_of(model, model.initial_weights(0), Samples(channels))));
    }
  }
}

TEST(AudioModels, LookNoFurtherAheadThanOneFrame) {
  // Sample 100 starts a hop, whose frame reaches back 12. Three levels span 22 samples at stride 8.
  for (const auto& [options, untouched] :
       {std::pair(std::string(kSmallMask), 88), {kSmallCleanUNet + "normalize = false"s, 80}}) {
    const Model model = audio_model(options);
    const Samples weights = model.initial_weights(1);
    Samples x = uniform_noise(150, 1);
    const Samples before = response_of(model, weights, x);
    std::fill(x.begin() + 100, x.end(), 1.0F);
    const Samples after = response_of(model, weights, x);
    const auto same = std::ranges::mismatch(before, after).in1 - before.begin();
    EXPECT_GE(same, untouched) << options;
    EXPECT_LE(same, 100) << options;
  }
}

TEST(AudioModels, LayersRebuildMask) {
  const Model mask = audio_model(kSmallMask);
  const Model stack = audio_model(R"(
type = "layers"
layers = [
  { type = "stft", name = "spectrum", fft_size = 16, hop = 4 },
  { type = "magnitude", compression = 0.3 },
  { type = "linear", name = "encoder", channels = 3 },
  { type = "gru", name = "gru", hidden = 3, layers = 2 },
  { type = "linear", name = "decoder", channels = 9 },
  { type = "sigmoid", name = "gains" },
  { type = "apply_mask", from = ["spectrum", "gains"] },
  { type = "istft", fft_size = 16, hop = 4 },
])");
  const Samples weights = mask.initial_weights(1);
  ASSERT_EQ(stack.initial_weights(1), weights);
  for (const Index length : {1, 101}) {
    const Samples x = uniform_noise(length, 2);
    EXPECT_EQ(response_of(stack, weights, x), response_of(mask, weights, x));
  }
}

TEST(AudioModels, CleanUNetRescalesOnlyItsConvolutions) {
  const Model model = audio_model(
      "type = 'cleanunet'\nhidden = 32\ndepth = 2\nwidth = 64\nfeed_forward = 8\nlayers = 1");
  Samples weights = model.initial_weights(1);
  const auto rms = [&](const std::string& name) {
    const auto x = weights_named(model, weights, name);
    return std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0) /
                     static_cast<double>(x.size()));
  };
  const double uniform = 1 / std::sqrt(3 * 64);
  EXPECT_NEAR(rms("tsfm_encoder.layer_stack.0.slf_attn.w_qs.weight"), uniform, 0.002);
  EXPECT_NEAR(rms("tsfm_conv1.weight"), std::sqrt(0.1 * uniform), 0.002);
  EXPECT_EQ(rms("tsfm_encoder.layer_norm.weight"), 1);
  EXPECT_EQ(rms("tsfm_encoder.layer_norm.bias"), 0);
}

TEST(AudioModels, CleanUNetsMemoryGrowsOnlyWithTheLength) {
  const Model model = audio_model(kSmallCleanUNet);
  const auto bytes = [&](Index length) {
    auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
    graph->keep(model.build(graph->input({1, length, 1})));
    return make_plan(std::move(graph), CpuDevice().traits(), 1).arena_bytes;
  };
  EXPECT_LT(bytes(400'000), 11 * bytes(40'000));
}

// With weights that hear only the channel mean, and give it back as it is and times -2.
TEST(AudioModels, StereoDemucsCanImitateMono) {
  const Model mono = audio_model(kSmallDemucs + "\nnormalize = true"s);
  const Model stereo = audio_model(kSmallDemucs + "\nnormalize = true"s, 2);
  Samples weights = mono.initial_weights(1);
  Samples widened(stereo.parameters().flat_size());
  for (const Parameter& parameter : mono.parameters().all()) {
    const auto from = weights_named(mono, weights, parameter.name);
    const auto to = weights_named(stereo, widened, parameter.name);
    const bool first = parameter.name.starts_with("encoder");
    const std::array gains = first ? std::array{0.5F, 0.5F} : std::array{1.0F, -2.0F};
    for (std::size_t i = 0; i < to.size(); ++i) {
      to[i] = to.size() == from.size() ? from[i] : from[i / 2] * gains[i % 2];
    }
  }
  const Samples mid = uniform_noise(90, 1);
  const Samples side = uniform_noise(90, 2);
  const Samples heard = response_of(mono, weights, mid);
  Samples x;
  Samples wanted;
  for (std::size_t t = 0; t < mid.size(); ++t) {
    x.insert(x.end(), {mid[t] + side[t], mid[t] - side[t]});
    wanted.insert(wanted.end(), {heard[t], -2 * heard[t]});
  }
  EXPECT_TRUE(all_near(response_of(stereo, widened, x), wanted, 1e-5));
}

TEST(AudioModels, RefuseWhatTheyCannotBuild) {
  const auto refusal = [](const std::string& options) {
    return message_of<InputError>([&] { audio_model(options); });
  };
  const auto stacked = [&](const char* layers) {
    return refusal(fmt::format("type = 'layers'\nlayers = [{}]", layers));
  };
  EXPECT_TRUE(contains(refusal("type = 'mask'\nfft_size = 256"),
                       "hop is 256, but may be at most 128, half of fft_size"));
  EXPECT_TRUE(contains(refusal("type = 'mask'\ncompression = 0"), "r:2: compression"));
  EXPECT_EQ(refusal("type = 'cleanunet'\nheads = 7"),
            "r:2: heads is 7, but must divide width, which is 512");
  EXPECT_TRUE(contains(stacked("{type = 'attention', heads = 2}"), "1 channels evenly among 2"));
  EXPECT_TRUE(contains(stacked("{type = 'istft'}"), "needs 514 values a frame"));
  EXPECT_TRUE(contains(stacked("{type = 'magnitude'}"), "magnitude cannot take"));
  EXPECT_TRUE(contains(stacked("{type = 'stft'}, {type = 'magnitude'}, "
                               "{type = 'apply_mask', from = ['1', '0']}"),
                       "a spectrum and then a mask"));
}

}  // namespace
}  // namespace tutti::test
