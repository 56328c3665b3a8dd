// Enhancers other than `demucs` in training. make_enhancer_fixtures.py and
// make_layer_fixtures.py in fixtures/ wrote what PyTorch computed in float64.
#include "models/model.h"
#include "support/every_device.h"
#include "support/same_bits.h"
#include "support/training.h"
#include "weights/state_dict.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_PATH(EnhancerFollowsPyTorch);

constexpr Index kClipLength = 200;
constexpr std::array kTrained{"mask",    "cleanunet", "crn",          "conv_tasnet",
                              "general", "gtcrn",     "fastenhancer", "mpsenet"};

Path enhancer_file(const std::string& name, const char* ending) {
  return fixture("enhancers/" + name + ending);
}

void expect_pytorchs_output(Device& device, const std::string& name, const Shape& shape) {
  Samples noisy = SafetensorsReader(fixture("pytorch/pairs.safetensors")).read("noisy");
  noisy.resize(element_count(shape));
  const Model model(load_recipe(enhancer_file(name, ".toml")).table("model"),
                    {&kEnhance, {1, shape.back()}, shape.back()});
  const Buffer weights = upload(device, *device.make_stream(), model.initial_weights(0));
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  const Value output = model.build(graph->input(shape));
  graph->keep(output);
  Evaluator evaluator(device, weights.as<float>());
  evaluator.run(std::move(graph), {&noisy, 1});
  const SafetensorsReader expected(enhancer_file(name, ".expected.safetensors"));
  // MP-SENet's phases are angles of small vectors, which magnify rounding.
  const double tolerance = name == "mpsenet" ? 1e-5 : 1e-6;
  EXPECT_TRUE(all_near(evaluator.read(output), expected.read("output"), tolerance)) << name;
}

TEST_P(EnhancerFollowsPyTorch, InItsOutput) {
  for (const char* name : kTrained) expect_pytorchs_output(device(), name, {5, kClipLength, 1});
  expect_pytorchs_output(device(), "mask_stereo", {2, kClipLength, 2});
  expect_pytorchs_output(device(), "cleanunet_stereo", {2, kClipLength, 2});
}

TEST_P(EnhancerFollowsPyTorch, StepForStepOnThreeReplicas) {
  const ScratchFolder folder;
  const SafetensorsReader pairs(fixture("pytorch/pairs.safetensors"));
  const Samples lengths = pairs.read("lengths");
  const auto write_side = [&](const char* side) {
    const Samples all = pairs.read(side);
    for (Index i = 0; i < std::ssize(lengths); ++i) {
      const auto first = all.begin() + i * kClipLength;
      folder.write(fmt::format("{}/{}.wav", side, i),
                   Samples(first, first + static_cast<Index>(lengths[i])));
    }
    return fmt::format("data.train.{}={}", side, (folder / side).string());
  };
  const std::vector<std::string> set{write_side("clean"), write_side("noisy")};

  for (const char* name : kTrained) {
    SCOPED_TRACE(name);
    const Record record = train(enhancer_file(name, ".toml"), set, place(3));
    const SafetensorsReader expected(enhancer_file(name, ".expected.safetensors"));
    const std::vector<double> losses = record.series("train.loss");
    EXPECT_TRUE(all_near(Samples(losses.begin(), losses.end()), expected.read("losses"), 1e-5));
    const Model model(load_recipe(enhancer_file(name, ".toml")).table("model"));
    for (const NamedTensor& tensor : to_state_dict(model.parameters(), record.last)) {
      EXPECT_TRUE(all_near(tensor.values, expected.read(tensor.name), 2e-6)) << tensor.name;
    }
  }
}

TUTTI_ON_EVERY_PATH(EnhancerSameBits);

TEST_P(EnhancerSameBits, Mask) {
  const ScratchFolder folder;
  expect_same_bits(GetParam(), write_ragged_recipe(folder),
                   {"model={type='mask', fft_size=32, hop=16, hidden=5}"}, {3});
}

TEST_P(EnhancerSameBits, CleanUNet) {
  const ScratchFolder folder;
  expect_same_bits(
      GetParam(), write_ragged_recipe(folder),
      {"model={type='cleanunet', hidden=2, depth=3, width=6, heads=2, feed_forward=5, layers=2}"},
      {3});
}

TEST_P(EnhancerSameBits, Gtcrn) {
  const ScratchFolder folder;
  expect_same_bits(GetParam(), write_ragged_recipe(folder),
                   {"model={type='gtcrn', fft_size=128, hop=64, kept_bins=3, bands=2}"}, {3});
}

TEST_P(EnhancerSameBits, FastEnhancerOnSpeechAtOtherSpeeds) {
  const ScratchFolder folder;
  expect_same_bits(GetParam(), write_ragged_recipe(folder),
                   {"model={type='fastenhancer', size='t', fft_size=64, hop=32, bands=2}",
                    "data.train.augment=[{type='speed'}]"},
                   {3});
}

TEST_P(EnhancerSameBits, MpSeNet) {
  const ScratchFolder folder;
  expect_same_bits(GetParam(), write_ragged_recipe(folder),
                   {"model={type='mpsenet', fft_size=32, hop=16, channels=4, blocks=1}"}, {3});
}

void expect_same_bits_of_fixture(const auto& path, const char* name) {
  const ScratchFolder folder;
  const Table model = load_recipe(enhancer_file(name, ".toml")).table("model");
  std::vector<std::string> set{"model={type='layers', layers=" + model.toml_of("layers") + "}"};
  if (model.has("blocks")) set.push_back("model.blocks=" + model.toml_of("blocks"));
  expect_same_bits(path, write_ragged_recipe(folder), set, {3});
}

TEST_P(EnhancerSameBits, Crn) { expect_same_bits_of_fixture(GetParam(), "crn"); }

TEST_P(EnhancerSameBits, ConvTasNet) { expect_same_bits_of_fixture(GetParam(), "conv_tasnet"); }

TEST_P(EnhancerSameBits, GeneralLayers) { expect_same_bits_of_fixture(GetParam(), "general"); }

TEST_P(EnhancerSameBits, SpectralAndSequenceLayers) {
  const ScratchFolder folder;
  const std::string model =
      "model={type='layers', layers=[{type='conv1d', channels=2}, "
      "{type='stft', name='spectrum', fft_size=15, hop=6}, {type='magnitude', compression=0.5}, "
      "{type='layer_norm'}, {type='attention', heads=4}, "
      "{type='gru', hidden=8, bidirectional=true, name='gains'}, "
      "{type='apply_mask', from=['spectrum', 'gains']}, {type='istft', fft_size=15, hop=6}, "
      "{type='linear'}]}";
  expect_same_bits(GetParam(), write_ragged_recipe(folder), {model}, {3});
}

}  // namespace
}  // namespace tutti::test
