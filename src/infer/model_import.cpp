#include "infer/model_import.h"

#include "infer/audio_model.h"
#include "weights/state_dict.h"

namespace tutti::infer {

ImportedModel import_audio_model(const recipe::Table& recipe,
                                 const weights::SafetensorsReader& weights,
                                 std::optional<Index> rate) {
  const recipe::Table data = recipe.table("data");
  const ChannelLayout channels = read_channel_layout(data);
  models::Model model =
      waveform_model(recipe, read_sample_rate(data, rate), channels, weights.path());
  const TrainedOn recorded =
      weights::is_model_file(weights)
          ? read_trained_on(weights::unchecked_recipe_of(weights).table("data"))
          : TrainedOn();
  std::string text = model_recipe(model, channels, read_trained_on(data, recorded));
  return {std::move(model), std::move(text)};
}

void write_imported(const Destination& to, const ImportedModel& imported,
                    const weights::SafetensorsReader& weights) {
  const ParameterLayout& layout = imported.model.parameters();
  weights::write_model_file(to, imported.recipe, layout, weights::read_state_dict(weights, layout));
}

}  // namespace tutti::infer
