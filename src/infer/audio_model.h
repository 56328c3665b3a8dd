// A model for waveforms, from a recipe and back to one.
#pragma once

#include "data/audio/channels.h"
#include "models/model.h"

namespace tutti::infer {

/// A recipe's [model], for examples of this layout. Messages about shapes speak of `length`
/// samples, or of one second.
models::Model waveform_model(const recipe::Table& recipe, Index sample_rate,
                             const data::ChannelLayout& channels, std::optional<Path> weights = {},
                             std::optional<Index> length = {});

/// `data.level_db` of a model file: the level of the input that it was trained on.
double read_level_db(const recipe::Table& data);

/// The recipe that a model file carries.
std::string model_recipe(const models::Model& model, const data::ChannelLayout& channels,
                         double level_db);

}  // namespace tutti::infer
