// A model file: a PyTorch state dict in safetensors, with the part of the recipe that describes the
// model as metadata. Nothing of time, machine or paths goes in, so equal runs give equal files.
#pragma once

#include <span>

#include "graph/parameters.h"
#include "recipe/recipe.h"
#include "weights/safetensors.h"

namespace tutti::weights {

constexpr int kModelFormatVersion = 1;

Metadata model_metadata(const std::string& recipe);

void write_model_file(const Destination& to, const std::string& recipe,
                      const ParameterLayout& layout, std::span<const float> weights);

/// Rather than a plain state dict. A checkpoint is one too.
bool is_model_file(const SafetensorsReader& file);

/// A recipe that tutti wrote has every key that its version knew. This gives one that lacks
/// `model.normalize` the value that it was trained with.
recipe::Table parse_recorded_recipe(std::string_view text, const std::string& name,
                                    recipe::Overrides overrides = {});

/// Of a model file, whatever its checksum: `import` takes one that was edited on purpose.
recipe::Table unchecked_recipe_of(const SafetensorsReader& file);

/// Refuses a plain state dict, a damaged file, and a format newer than this build's.
recipe::Table recipe_of(const SafetensorsReader& file);

}  // namespace tutti::weights
