#include "models/model.h"

#include <algorithm>

#include "core/error.h"
#include "core/random.h"
#include "cpu/cpu_device.h"
#include "graph/evaluator.h"
#include "models/cleanunet.h"
#include "models/cnn.h"
#include "models/demucs.h"
#include "models/fcn8.h"
#include "models/layer_stack.h"
#include "models/mask.h"
#include "models/pretrained.h"
#include "models/resnet.h"
#include "models/unet.h"
#include "recipe/factory.h"

namespace tutti {
namespace {

constexpr auto kEnhancers = std::to_array<Factory<Architecture>>({
    {"demucs", make_demucs},
    {"cleanunet", make_cleanunet},
    {"mask", make_mask},
    {"layers", make_layer_stack},
});

constexpr auto kClassifiers = std::to_array<Factory<Architecture>>({
    {"cnn", make_cnn},
    {"resnet", make_resnet},
    {"layers", make_layer_stack},
});

constexpr auto kSegmenters = std::to_array<Factory<Architecture>>({
    {"unet", make_unet},
    {"fcn8", make_fcn8},
    {"layers", make_layer_stack},
});

std::unique_ptr<Architecture> make_architecture(const Table& table, Domain domain) {
  if (domain == Domain::Waveforms) return make_by_type(kEnhancers, table, kRequired);
  return domain == Domain::Classes ? make_by_type(kClassifiers, table, kRequired)
                                   : make_by_type(kSegmenters, table, kRequired);
}

}  // namespace

Model::Model(const Table& table, Signature signature)
    : signature_(std::move(signature)),
      weights_file_(table.has("weights") ? std::optional(table.path("weights")) : std::nullopt),
      frozen_(table.texts("freeze")),
      architecture_(make_architecture(table, signature_.domain)),
      options_(table.to_toml({"weights", "freeze"})) {
  try_out(table);
  for (const std::string& pattern : frozen_) {
    const auto matches = [&](const Parameter& each) { return name_matches(pattern, each.name); };
    if (std::ranges::any_of(parameters_.all(), matches)) continue;
    table.fail("freeze",
               fmt::format(R"(has "{}", which matches no parameter; names look like "{}")", pattern,
                           parameters_.all().front().name));
  }
  if (parameters_.learnt_ranges().empty()) table.fail("freeze", "leaves nothing to train");
}

void Model::try_out(const Table& table) {
  Shape shape = signature_.input;
  shape.insert(shape.begin(), 1);
  Graph graph(Graph::Mode::Inference);
  Shape given;
  try {
    given = build(graph.input(shape)).shape();
  } catch (const InputError& error) {
    table.fail(fmt::format("does not fit the data: {}", error.what()));
  }
  parameters_ = graph.parameters();
  if (parameters_.all().empty()) table.fail("has no parameters to train");
  if (signature_.domain == Domain::Classes) shape.resize(2);
  shape.back() = signature_.outputs;
  // A classifier is first tried before its classes are known.
  if (!signature_.provisional && given != shape) {
    table.fail(
        fmt::format("gives {} for one example, but the task needs {}; a last layer without "
                    "`channels` gets the right number",
                    to_text(given), to_text(shape)));
  }
}

Value Model::build(Value x) const {
  x.graph().freeze(frozen_);
  return architecture_->build(Builder(x.graph()), x, signature_.outputs);
}

std::vector<float> Model::initial_weights(std::uint64_t seed) const {
  std::vector<float> weights = parameters_.initial_weights(seed);
  architecture_->adjust(parameters_, weights, seed);
  if (weights_file_) {
    const auto replaceable = signature_.domain == Domain::Waveforms ? std::nullopt : head();
    return read_pretrained(SafetensorsReader(*weights_file_), parameters_, replaceable,
                           std::move(weights));
  }
  if (!architecture_->has_polarity()) return weights;
  const std::vector<bool> inverted = inverts(weights);
  for (const Parameter& parameter : std::span(parameters_.all()).last(2)) {
    const std::span<float> values = slice(std::span(weights), parameter);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (inverted[i % inverted.size()]) values[i] = -values[i];
    }
  }
  return weights;
}

// Half of all draws turn the signal upside down. Spectral losses cannot see that and amplify it,
// and a waveform loss turns it round only slowly. The CPU decides, so that
// every back end starts alike.
std::vector<bool> Model::inverts(std::span<const float> weights) const {
  // Low-passed noise, as speech roughly is, and its negative: the difference of the two outputs
  // leaves out what the biases add.
  constexpr Index kLength = 4096;
  std::vector<float> probe(2 * kLength);
  Random(0, "polarity").fill_uniform(probe, -0.1, 0.1);
  for (Index t = 1; t < kLength; ++t) probe[t] += 0.85F * probe[t - 1];
  for (Index t = 0; t < kLength; ++t) probe[kLength + t] = -probe[t];

  // The channels of a recording are much alike, so all get the same.
  const Index channels = signature_.input.back();
  std::vector<float> input(2 * kLength * channels);
  for (Index i = 0; i < std::ssize(input); ++i) input[i] = probe[i / channels];

  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  const Value output = build(graph->input({2, kLength, channels}));
  graph->keep(output);
  CpuDevice cpu;
  cpu.enter();
  const Buffer aligned = upload(cpu, *cpu.make_stream(), weights);
  Evaluator evaluator(cpu, aligned.as<float>());
  evaluator.run(std::move(graph), {&input, 1});
  const std::vector<float> response = evaluator.read(output);
  const Index outputs = signature_.outputs;
  std::vector<bool> inverted(outputs);
  for (Index c = 0; c < outputs; ++c) {
    double agreement = 0;
    for (Index t = 0; t < 2 * kLength; ++t) agreement += probe[t] * response[t * outputs + c];
    inverted[c] = agreement < 0;
  }
  return inverted;
}

}  // namespace tutti
