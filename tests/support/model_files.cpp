#include "support/model_files.h"

#include "infer/audio_model.h"
#include "weights/model_file.h"

namespace tutti::test {

Path write_fresh_model(const ScratchFolder& folder, const std::string& model,
                       const std::string& data) {
  const Table recipe = parse_recipe("[data]\n" + data + "\n[model]\n" + model, "recipe");
  const ChannelLayout channels = read_channel_layout(recipe.table("data"));
  const Model built = waveform_model(recipe, 16000, channels);
  Path path = folder / "fresh.safetensors";
  write_model_file({path}, model_recipe(built, channels, read_trained_on(recipe.table("data"))),
                   built.parameters(), built.parameters().initial_weights(1));
  return path;
}

}  // namespace tutti::test
