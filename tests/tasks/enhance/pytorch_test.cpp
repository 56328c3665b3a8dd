// Against what PyTorch computed in float64; fixtures/make_pytorch_fixtures.py wrote the files.
#include "models/model.h"
#include "support/every_device.h"
#include "support/training.h"
#include "weights/state_dict.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_PATH(FollowsPyTorch);

constexpr std::array kCases{"adam", "adamw", "sgd", "nesterov", "muon"};
constexpr Index kSegment = 200;

Path file_of(const std::string& name, const char* ending) {
  return fixture("pytorch/" + name + ending);
}

TEST_P(FollowsPyTorch, InTheOutputOfDemucs) {
  const Samples noisy = SafetensorsReader(file_of("pairs", ".safetensors")).read("noisy");
  for (const char* name : kCases) {
    const Model model(load_recipe(file_of(name, ".toml")).table("model"));
    const Buffer weights = upload(device(), *device().make_stream(), model.initial_weights(0));
    auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
    const Value output = model.build(graph->input({5, kSegment, 1}));
    graph->keep(output);
    Evaluator evaluator(device(), weights.as<float>());
    evaluator.run(std::move(graph), {&noisy, 1});
    const SafetensorsReader expected(file_of(name, ".expected.safetensors"));
    EXPECT_TRUE(all_near(evaluator.read(output), expected.read("output"), 1e-6)) << name;
  }
}

TEST_P(FollowsPyTorch, StepForStepOnThreeReplicas) {
  const ScratchFolder folder;
  const SafetensorsReader pairs(file_of("pairs", ".safetensors"));
  std::vector<std::string> set;
  for (const char* side : {"clean", "noisy"}) {
    const Samples all = pairs.read(side);
    for (Index i = 0; i < 5; ++i) {
      const auto first = all.begin() + i * kSegment;
      folder.write(fmt::format("{}/{}.wav", side, i),
                   Samples(first, first + static_cast<Index>(pairs.read("lengths")[i])));
    }
    set.push_back(fmt::format("data.train.{}={}", side, (folder / side).string()));
  }

  for (const char* name : kCases) {
    SCOPED_TRACE(name);
    const Record record = train(file_of(name, ".toml"), set, place(3));
    const SafetensorsReader expected(file_of(name, ".expected.safetensors"));
    const std::vector<double> losses = record.series("train.loss");
    EXPECT_TRUE(all_near(Samples(losses.begin(), losses.end()), expected.read("losses"), 1e-5));
    const Model model(load_recipe(file_of(name, ".toml")).table("model"));
    for (const NamedTensor& tensor : to_state_dict(model.parameters(), record.last)) {
      EXPECT_TRUE(all_near(tensor.values, expected.read(tensor.name), 2e-5)) << tensor.name;
    }
  }
}

}  // namespace
}  // namespace tutti::test
