#include "infer/audio_model.h"

#include "core/error.h"
#include "data/audio/level_meter.h"

namespace tutti::infer {

models::Model waveform_model(const recipe::Table& recipe, Index sample_rate,
                             const data::ChannelLayout& channels, std::optional<Path> weights,
                             std::optional<Index> length) {
  return models::Model(recipe.table("model"),
                       {.input = {length.value_or(sample_rate), channels.count},
                        .outputs = channels.count,
                        .sample_rate = sample_rate},
                       std::move(weights));
}

double read_level_db(const recipe::Table& data) {
  return data.number("level_db", data::kUsualLevelDb, {-200, 200});
}

std::string model_recipe(const models::Model& model, const data::ChannelLayout& channels,
                         double level_db) {
  const std::string level = model.normalization() == models::Normalization::Running
                                ? ""
                                : fmt::format("level_db = {}\n", level_db);
  return fmt::format("task = \"enhance\"\n\n[data]\nsample_rate = {}\n{}{}\n[model]\n{}",
                     model.signature().sample_rate, level, data::to_toml(channels),
                     model.options());
}

}  // namespace tutti::infer
