#include "cli/device_choice.h"
#include "core/terminal.h"
#include "engine/measure_all.h"
#include "models/model_file.h"
#include "models/state_dict.h"
#include "report/run_files.h"
#include "tasks/experiment.h"

namespace tutti {
namespace {

Json to_json(const std::string& split, const Metrics& means, const ScoreDetails& details) {
  Json json = with_metrics({{"split", split}, {"examples", details.files.size()}}, means);
  if (!details.classes.empty()) json["classes"] = details.classes;
  if (!details.confusion.empty()) json["confusion"] = details.confusion;
  Json files = Json::array();
  for (const auto& [path, metrics] : details.files)
    files.push_back(with_metrics({{"path", path}}, metrics));
  json["per_file"] = std::move(files);
  return json;
}

void print(const std::string& split, const Metrics& means, const ScoreDetails& details) {
  fmt::print("{:<20} {}\n{:<20} {}\n", "split", split, "examples", details.files.size());
  for (const auto& [name, value] : means) {
    fmt::print("{:<20} {}\n", printable(name), value ? fmt::format("{:.6g}", *value) : "undefined");
  }
  if (details.confusion.empty() || details.confusion.size() > 20) return;
  fmt::print("\nconfusion: a row for each true class, a column for each predicted one\n");
  for (std::size_t row = 0; row < details.confusion.size(); ++row) {
    for (const Index count : details.confusion[row]) fmt::print("{:>7}", count);
    fmt::print("  {}\n", printable(details.classes[row]));
  }
}

class Evaluate final : public Command {
 public:
  CommandHelp help() const override {
    return {"evaluate", "Score a run's best model on its validation or test data",
            "The result is also saved in the run's eval/.\n\nExamples:\n"
            "  tutti evaluate runs/cnn\n"
            "  tutti evaluate runs/cnn --set data.test.images=new-photos"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("RUN", "", run_, "A run folder");
    arguments.choice("--split", split_, {"valid", "test"},
                     "Which data to score (default: test, if the recipe has it)");
    arguments.overrides(overrides_);
    devices_.declare_device(arguments);
    devices_.declare_count(arguments, "How many GPUs or threads share the work (default: all)");
    arguments.json(json_);
  }

  void run() override {
    const RunFiles files(run_);
    if (!exists(files.recipe))
      throw InputError("{} is not a run folder: it has no recipe.toml", run_);
    const Table recipe = load_recipe(files.recipe, overrides_);
    const auto experiment = read_experiment(recipe);
    const ScoredSplit split = choose_split(recipe.table("data"), *experiment);
    const SafetensorsReader model(model_path(run_));
    const auto scoring = experiment->make_scoring(split, recipe_of(model));
    const std::vector<float> weights = read_state_dict(model, experiment->parameters());

    Job job(experiment->options().timeout_seconds);
    const std::vector<double> table = measure_all(*scoring, weights, devices_.open_all(job), job);
    const Metrics means = scoring->summarise(table);
    const ScoreDetails details = scoring->details(table);
    const std::string text = to_text(to_json(split_, means, details), 2);
    if (json_) {
      fmt::print("{}", text);
    } else {
      print(split_, means, details);
    }
    try {
      write_file(files.folder / "eval" / (split_ + ".json"), text);
    } catch (const Error& error) {
      warn(error.what());  // someone else's run can still be scored
    }
  }

 private:
  ScoredSplit choose_split(const Table& data, const Experiment& experiment) {
    if (split_.empty()) split_ = experiment.has_test_split() ? "test" : "valid";
    const bool held_out =
        data.has("valid_fraction") && data.number("valid_fraction", kRequired, {}) > 0;
    if (split_ == "test" ? !experiment.has_test_split() : !data.has("valid") && !held_out) {
      throw InputError("{} has no [data.{}]; name its files with --set data.{}.KEY=PATH", run_,
                       split_, split_);
    }
    return split_ == "test" ? ScoredSplit::Test : ScoredSplit::Valid;
  }

  std::string run_;
  std::string split_;
  Overrides overrides_;
  DeviceChoice devices_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_evaluate_command() { return std::make_unique<Evaluate>(); }

}  // namespace tutti
