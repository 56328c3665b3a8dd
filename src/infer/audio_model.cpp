#include "infer/audio_model.h"

#include "core/error.h"

namespace tutti::infer {

models::Model waveform_model(const recipe::Table& recipe, Index sample_rate,
                             const ChannelLayout& channels, std::optional<Path> weights,
                             std::optional<Index> length) {
  return models::Model(recipe.table("model"),
                       {.input = {length.value_or(sample_rate), channels.count},
                        .outputs = channels.count,
                        .sample_rate = sample_rate},
                       std::move(weights));
}

TrainedOn read_trained_on(const recipe::Table& data, const TrainedOn& otherwise) {
  return {data.number("level_db", otherwise.level_db, {-200, 200}),
          data.flag("extends_bandwidth", otherwise.extends_bandwidth)};
}

std::string model_recipe(const models::Model& model, const ChannelLayout& channels,
                         const TrainedOn& trained) {
  std::string input = model.normalization() == models::Normalization::Running
                          ? ""
                          : fmt::format("level_db = {}\n", trained.level_db);
  if (trained.extends_bandwidth) input += "extends_bandwidth = true\n";
  return fmt::format("task = \"enhance\"\n\n[data]\nsample_rate = {}\n{}{}\n[model]\n{}",
                     model.signature().sample_rate, input, to_toml(channels), model.options());
}

}  // namespace tutti::infer
