#include "models/model.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "recipe/factory.h"
#include "weights/builtin.h"
#include "weights/model_file.h"
#include "weights/pretrained.h"

namespace tutti::models {
namespace {

/// Empty if there is no such file: a resumed run does without it.
std::optional<weights::SafetensorsReader> opened(const std::optional<Path>& path) {
  std::error_code missing;
  if (!path || !(weights::is_builtin(*path) || is_regular_file(*path, missing)))
    return std::nullopt;
  return std::optional<weights::SafetensorsReader>(std::in_place, *path);
}

std::unique_ptr<Architecture> make_architecture(const recipe::Table& table, const TaskType& task,
                                                const std::optional<Path>& weights_file) {
  std::vector<std::string> names;
  if (const auto file = opened(weights_file)) {
    for (const auto& [name, entry] : file->entries()) names.push_back(name);
    if (weights::is_model_file(*file))
      table.fill_from(weights::unchecked_recipe_of(*file).table("model"));
  }
  if (weights_file && names.empty() && std::ranges::count(table.keys(), "type") == 0)
    table.fail("weights",
               fmt::format("names {}, which is no file; without it, [model] needs a type",
                           weights_file->string()));
  if (task.audio) table.has("normalize");  // whose default depends on the architecture
  auto architecture = recipe::make_by_type(task.architectures, table, recipe::kRequired);
  architecture->suit_weights(table, names);
  return architecture;
}

}  // namespace

Model::Model(const recipe::Table& table, Signature signature, std::optional<Path> weights)
    : signature_(std::move(signature)),
      weights_file_(table.has("weights")
                        ? std::optional(table.path("weights", recipe::kBuiltinPrefix))
                        : std::move(weights)),
      frozen_(table.texts("freeze")),
      architecture_(make_architecture(table, *signature_.task, weights_file_)),
      normalization_(signature_.task->audio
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
  if (std::ranges::none_of(parameters_.all(), &Parameter::is_learnt))
    table.fail("freeze", "leaves nothing to train");
}

void Model::try_out(const recipe::Table& table) {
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
  if (!signature_.task->dense) shape.resize(2);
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
  x.graph().set_time(x, signature_.task->audio);
  return normalized(x, normalization_, signature_.sample_rate, architecture_->output_offset(),
                    [&](Value input) {
                      return architecture_->build(nn::Builder(x.graph(), signature_.sample_rate),
                                                  input, signature_.outputs);
                    });
}

std::vector<float> Model::initial_weights(std::uint64_t seed) const {
  std::vector<float> weights = parameters_.initial_weights(seed);
  architecture_->adjust(parameters_, weights, seed);
  if (!weights_file_) return weights;
  const auto replaceable = signature_.task->audio ? std::nullopt : head();
  return weights::read_pretrained(weights::SafetensorsReader(*weights_file_), parameters_,
                                  replaceable, std::move(weights));
}

// Weights are of use only with the normalisation that they were trained with.
Normalization Model::usual_normalization() const {
  const auto file = opened(weights_file_);
  if (!file) return architecture_->fresh_normalization();
  const Normalization own = architecture_->own_normalization();
  return weights::is_model_file(*file)
             ? read_normalization(weights::unchecked_recipe_of(*file).table("model"), own)
             : own;
}

}  // namespace tutti::models
