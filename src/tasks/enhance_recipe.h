// Reads the parts of an enhancement recipe that a command needs.
#pragma once

#include "data/data_options.h"
#include "engine/train_options.h"
#include "losses/loss_set.h"
#include "models/model.h"

namespace tutti {

struct EnhanceRecipe {
  static EnhanceRecipe for_training(const Table& recipe);
  /// Needs no files and no length; and with `loss_only`, no model.
  static EnhanceRecipe for_benchmark(const Table& recipe, Index steps, bool loss_only);

  DataOptions data;
  std::optional<Model> model;
  LossSet losses;
  TrainOptions train;
  /// The steps over which the terms that cannot see the estimate's sign come in.
  Index phase_warmup_steps;
};

/// A recipe's [model], for examples of this layout.
Model waveform_model(const Table& recipe, Index sample_rate, const ChannelLayout& channels,
                     std::optional<Path> weights = {});

/// `data.level_db` of a model file: the level of the input that it was trained on.
double read_level_db(const Table& data);

/// The recipe that a model file carries.
std::string model_recipe(const Model& model, const ChannelLayout& channels, double level_db);

}  // namespace tutti
