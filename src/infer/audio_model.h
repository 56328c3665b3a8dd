// A model for waveforms, from a recipe and back to one.
#pragma once

#include "models/model.h"
#include "sound/channels.h"
#include "sound/level_meter.h"

namespace tutti::infer {

/// A recipe's [model], for examples of this layout. Messages about shapes speak of `length`
/// samples, or of one second.
models::Model waveform_model(const recipe::Table& recipe, Index sample_rate,
                             const ChannelLayout& channels, std::optional<Path> weights = {},
                             std::optional<Index> length = {});

/// What a model file's [data] records of the input that it was trained on.
struct TrainedOn {
  double level_db = kUsualLevelDb;
  /// The input lacked treble, which the model puts back.
  bool extends_bandwidth = false;
};

/// A key that `data` lacks is as in `otherwise`.
TrainedOn read_trained_on(const recipe::Table& data, const TrainedOn& otherwise = {});

/// The recipe that a model file carries.
std::string model_recipe(const models::Model& model, const ChannelLayout& channels,
                         const TrainedOn& trained);

}  // namespace tutti::infer
