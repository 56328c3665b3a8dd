#include "cli/command.h"
#include "convert/image_model.h"
#include "core/json.h"
#include "core/ownership.h"
#include "core/terminal.h"
#include "data/corpus/classes.h"
#include "infer/model_import.h"

namespace tutti::cli {
namespace {

constexpr Index kUsualRate = 16000;

class Import final : public Command {
 public:
  CommandHelp help() const override {
    return {
        "import", "Make a model file from PyTorch weights",
        "Save the weights with safetensors.torch.save_file(model.state_dict(), FILE). The recipe\n"
        "needs only [model], and data.sample_rate or the images' size and classes.\n\n"
        "Example:\n  tutti import denoiser.toml dns48.safetensors --out model.safetensors"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("RECIPE", "", recipe_, "A recipe that describes the model");
    arguments.required("WEIGHTS", "", weights_, "A PyTorch state dict, as safetensors");
    arguments.required("--out", "MODEL", out_, "The model file to write");
    arguments.overrides(overrides_);
    arguments.overwrite(overwrite_);
    arguments.json(json_);
  }

  void run() override {
    overrides_.check_used(
        "import",
        {"task", "model", "data.sample_rate", "data.channel_mode", "data.channels", "data.level_db",
         "data.extends_bandwidth", "data.size", "data.classes", "data.mean", "data.std"},
        {"", "model.weights", "model.freeze"});
    const recipe::Table recipe = recipe::load_recipe(recipe_, overrides_);
    const models::TaskType& task = models::read_task(recipe, false);
    const weights::SafetensorsReader weights(weights_);
    if (!task.audio) {
      convert::ImageModel image = image_model(recipe, task, weights);
      std::string text = image.recipe();
      return write({std::move(image.model), std::move(text)}, weights);
    }
    if (!recipe.table("data").has("sample_rate")) {
      warn(fmt::format("the recipe has no data.sample_rate; taking {} Hz", kUsualRate));
    }
    write(infer::import_audio_model(recipe, weights, kUsualRate), weights);
  }

 private:
  /// A classifier without data.classes gets as many as its head has.
  static convert::ImageModel image_model(const recipe::Table& recipe, const models::TaskType& task,
                                         const weights::SafetensorsReader& weights) {
    convert::ImageModel image(recipe.table("model"), task,
                              data::read_image_format(recipe.table("data")));
    if (!image.model.signature().provisional) return image;
    const std::string last = image.model.parameters().all().back().name;
    for (const auto& [name, entry] : weights.entries()) {
      if ((name != last && !name.ends_with("." + last)) || entry.shape.empty()) continue;
      if (entry.shape.front() < 2 || entry.shape.front() > data::kMaxClasses) break;
      image.format.classes = data::numbered_classes(entry.shape.front());
      warn(fmt::format("the recipe has no data.classes; naming them 0 to {}",
                       entry.shape.front() - 1));
      return {recipe.table("model"), task, image.format};
    }
    recipe.table("data").missing("classes");
  }

  void write(const infer::ImportedModel& imported,
             const weights::SafetensorsReader& weights) const {
    Outputs outputs("import", overwrite_);
    outputs.protect(recipe_);
    outputs.protect(weights_);
    infer::write_imported(outputs.claim(out_), imported, weights);
    const Index count = imported.model.parameters().count();
    notice(fmt::format("wrote {}: {}", out_, counted(count, "parameter")));
    if (json_) fmt::print("{}", to_text(Json{{"model", out_}, {"parameters", count}}, 2));
  }

  std::string recipe_;
  std::string weights_;
  std::string out_;
  recipe::Overrides overrides_;
  bool overwrite_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_import_command() { return std::make_unique<Import>(); }

}  // namespace tutti::cli
