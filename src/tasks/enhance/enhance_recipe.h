// Reads the parts of an enhancement recipe that a command needs.
#pragma once

#include "data/audio/data_options.h"
#include "engine/train_options.h"
#include "infer/audio_model.h"
#include "losses/loss_set.h"
#include "models/model.h"

namespace tutti::tasks {

struct EnhanceRecipe {
  static EnhanceRecipe for_training(const recipe::Table& recipe);
  /// Needs no files and no length; and with `loss_only`, no model.
  static EnhanceRecipe for_benchmark(const recipe::Table& recipe, Index steps, bool loss_only);

  data::DataOptions data;
  std::optional<models::Model> model;
  losses::LossSet losses;
  engine::TrainOptions train;
  /// The steps over which the terms that cannot see the estimate's sign come in.
  Index phase_warmup_steps;
  /// Of the model, and then of any discriminator.
  ParameterLayout trained;
};

}  // namespace tutti::tasks
