#include "cli/command.h"
#include "cli/protected_files.h"
#include "core/terminal.h"
#include "models/model_file.h"
#include "models/state_dict.h"
#include "report/json.h"
#include "tasks/enhance_recipe.h"
#include "tasks/experiment.h"

namespace tutti {
namespace {

constexpr Index kUsualRate = 16000;

class Import final : public Command {
 public:
  CommandHelp help() const override {
    return {
        "import", "Make a model file from PyTorch weights",
        "Save the weights with safetensors.torch.save_file(model.state_dict(), FILE). The recipe\n"
        "needs only [model] and data.sample_rate.\n\n"
        "Example:\n  tutti import denoiser.toml dns48.safetensors --out model.safetensors"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("RECIPE", "", recipe_, "A recipe that describes the model");
    arguments.required("WEIGHTS", "", weights_, "A PyTorch state dict, as safetensors");
    arguments.required("--out", "MODEL", out_, "The model file to write");
    arguments.overrides(overrides_);
    arguments.json(json_);
  }

  void run() override {
    const Table recipe = load_recipe(recipe_, overrides_);
    check_outline(recipe, false);
    const Table data = recipe.table("data");
    if (!data.has("sample_rate")) {
      warn(fmt::format("the recipe has no data.sample_rate; taking {} Hz", kUsualRate));
    }
    const Index rate = read_sample_rate(data, kUsualRate);
    const Model model(recipe.table("model"));
    ProtectedFiles inputs;
    inputs.add(recipe_);
    inputs.add(weights_);
    inputs.check(out_);

    write_model_file(out_, model_recipe(model, rate), model.parameters(),
                     read_state_dict(SafetensorsReader(weights_), model.parameters()));
    const Index count = model.parameters().count();
    notice(fmt::format("wrote {}: {} at {} Hz", out_, counted(count, "parameter"), rate));
    if (json_) fmt::print("{}", to_text(Json{{"model", out_}, {"parameters", count}}, 2));
  }

 private:
  std::string recipe_;
  std::string weights_;
  std::string out_;
  Overrides overrides_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_import_command() { return std::make_unique<Import>(); }

}  // namespace tutti
