// Makes a model file of another program's weights, and a recipe that describes them.
#pragma once

#include "models/model.h"
#include "weights/model_file.h"

namespace tutti::infer {

struct ImportedModel {
  models::Model model;
  /// What the model file will carry.
  std::string recipe;
};

/// `rate` stands in for a data.sample_rate that the recipe lacks.
ImportedModel import_audio_model(const recipe::Table& recipe,
                                 const weights::SafetensorsReader& weights,
                                 std::optional<Index> rate);

void write_imported(const Destination& to, const ImportedModel& imported,
                    const weights::SafetensorsReader& weights);

}  // namespace tutti::infer
