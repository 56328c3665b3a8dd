#include "weights/model_file.h"

#include "core/error.h"
#include "weights/checksum.h"
#include "weights/state_dict.h"

namespace tutti::weights {
namespace {

/// A recipe's worth, and as much again for the names of classes.
constexpr Index kMaxModelRecipeBytes = Index{2} << 20;

}  // namespace

Metadata model_metadata(const std::string& recipe) {
  // Libraries that load safetensors look at "format" for the layout of the tensors.
  return {{"format", "pt"},
          {"tutti.version", std::to_string(kModelFormatVersion)},
          {"tutti.recipe", recipe}};
}

void write_model_file(const Destination& to, const std::string& recipe,
                      const ParameterLayout& layout, std::span<const float> weights) {
  write_file(to, encode_with_checksum(to_state_dict(layout, weights), model_metadata(recipe)));
}

bool is_model_file(const SafetensorsReader& file) {
  return file.metadata().contains("tutti.version") && file.metadata().contains("tutti.recipe");
}

recipe::Table parse_recorded_recipe(std::string_view text, const std::string& name,
                                    recipe::Overrides overrides) {
  const recipe::Table stored = recipe::parse_recipe(text, name);
  if (stored.text("task", "") == "enhance" && !stored.table("model").has("normalize")) {
    overrides.set.insert(overrides.set.begin(), "model.normalize=false");
  }
  return recipe::parse_recipe(text, name, overrides);
}

recipe::Table unchecked_recipe_of(const SafetensorsReader& file) {
  return parse_recorded_recipe(file.metadata().at("tutti.recipe"), file.path());
}

recipe::Table recipe_of(const SafetensorsReader& file) {
  const Metadata& metadata = file.metadata();
  const std::string name = file.path().string();
  if (!is_model_file(file)) {
    throw InputError(
        "{} holds weights but no model options; make a model of it with `tutti import`", name);
  }
  if (metadata.at("tutti.version") != std::to_string(kModelFormatVersion)) {
    throw InputError("{} has format version {}, but this tutti reads version {}; update tutti",
                     name, metadata.at("tutti.version"), kModelFormatVersion);
  }
  if (std::ssize(metadata.at("tutti.recipe")) > kMaxModelRecipeBytes) {
    throw InputError("{} has options of more than the limit of {} bytes", name,
                     kMaxModelRecipeBytes);
  }
  check_intact(file);
  return unchecked_recipe_of(file);
}

}  // namespace tutti::weights
