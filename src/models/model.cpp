#include "models/model.h"

#include <algorithm>

#include "core/error.h"
#include "models/cleanunet.h"
#include "models/cnn.h"
#include "models/demucs.h"
#include "models/fcn8.h"
#include "models/layer_stack.h"
#include "models/mask.h"
#include "models/model_file.h"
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
  if (domain == Domain::Waveforms) {
    table.has("normalize");  // whose default depends on the architecture
    return make_by_type(kEnhancers, table, kRequired);
  }
  return domain == Domain::Classes ? make_by_type(kClassifiers, table, kRequired)
                                   : make_by_type(kSegmenters, table, kRequired);
}

}  // namespace

Model::Model(const Table& table, Signature signature, std::optional<Path> weights)
    : signature_(std::move(signature)),
      weights_file_(table.has("weights") ? std::optional(table.path("weights"))
                                         : std::move(weights)),
      frozen_(table.texts("freeze")),
      architecture_(make_architecture(table, signature_.domain)),
      normalization_(signature_.domain == Domain::Waveforms
                         ? read_normalization(table, table.has("normalize") ? Normalization::None
                                                                            : usual_normalization())
                         : Normalization::None),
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
  return normalized(x, normalization_, signature_.sample_rate, architecture_->output_offset(),
                    [&](Value input) {
                      return architecture_->build(Builder(x.graph()), input, signature_.outputs);
                    });
}

std::vector<float> Model::initial_weights(std::uint64_t seed) const {
  std::vector<float> weights = parameters_.initial_weights(seed);
  architecture_->adjust(parameters_, weights, seed);
  if (!weights_file_) return weights;
  const auto replaceable = signature_.domain == Domain::Waveforms ? std::nullopt : head();
  return read_pretrained(SafetensorsReader(*weights_file_), parameters_, replaceable,
                         std::move(weights));
}

// Weights are of use only with the normalisation that they were trained with.
Normalization Model::usual_normalization() const {
  std::error_code missing;
  if (!weights_file_ || !is_regular_file(*weights_file_, missing)) return Normalization::Running;
  const SafetensorsReader file(*weights_file_);
  const Normalization own = architecture_->own_normalization();
  return is_model_file(file) ? read_normalization(unchecked_recipe_of(file).table("model"), own)
                             : own;
}

}  // namespace tutti
