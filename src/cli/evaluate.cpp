#include "cli/cleaning_flags.h"
#include "core/terminal.h"
#include "recipe/changes.h"
#include "report/html/report_page.h"
#include "report/text/metric_lines.h"
#include "run/saved_evaluation.h"
#include "run/scored_model.h"
#include "tasks/experiment.h"
#include "weights/model_file.h"

namespace tutti::cli {
namespace {

void print(const evaluate::Evaluation& result) {
  const evaluate::ScoreDetails& details = result.details;
  fmt::print("{:<20} {}\n{:<20} {}\n", "split", result.split, "examples", details.files.size());
  report::print_metrics(result.means);
  const auto matrix = details.confusion_matrix(20);
  if (matrix.empty()) return;
  fmt::print("\nconfusion: a row for each true class, a column for each predicted one\n");
  for (std::size_t row = 0; row < matrix.size(); ++row) {
    for (const Index count : matrix[row]) fmt::print("{:>7}", count);
    fmt::print("  {}\n", printable(details.classes[row]));
  }
}

class Evaluate final : public Command {
 public:
  CommandHelp help() const override {
    return {"evaluate", "Score a model on its validation or test data",
            "The result for a run's best model is saved in its eval/, for `tutti compare`.\n\n"
            "Examples:\n"
            "  tutti evaluate runs/denoiser --save-audio cleaned/\n"
            "  tutti evaluate runs/denoiser --external 'pesq=python3 score_pesq.py {pairs}'\n"
            "  tutti evaluate runs/cnn\n"
            "  tutti evaluate runs/cnn --set data.test.images=new-photos"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("RUN", "", run_,
                       "A run folder for its best model, a checkpoint or a model file");
    arguments.choice("--split", split_, {"valid", "test"},
                     "Which data to score (default: test, if the recipe has it)");
    arguments.optional("--save-audio", "DIR", audio_.folder, "Write the enhanced files there");
    arguments.scorers(audio_.scorers);
    cleaning_.declare(arguments, "Score what `enhance --stream` gives");
    arguments.overrides(overrides_);
    devices_.declare_device(arguments);
    devices_.declare_count(arguments, "How many GPUs or threads share the work (default: all)");
    arguments.overwrite(audio_.overwrite);
    arguments.json(json_);
  }

  void run() override {
    const auto [file, recipe, run] = run::find_scored_model(run_, overrides_);
    const auto experiment = tasks::read_experiment(recipe);
    const tasks::ScoredSplit split = choose_split(recipe.table("data"), *experiment);
    const weights::SafetensorsReader model(file);
    check_overrides(recipe.table("data"),
                    experiment->scored_keys(split_, weights::recipe_of(model)));
    audio_.cleaning = cleaning_.options();

    evaluate::Evaluation result{split_,
                                {evaluate::fingerprint_of(model.path()), "",
                                 recipe::paths_in(data_of(recipe)), run::scored_settings(recipe)}};
    result.origin.settings.merge(cleaning_.settings());
    remove_leftovers_on_signals();
    experiment->evaluate({split, model, devices_.opener(), audio_}, result);
    const Path place = run ? run::place_evaluation(*run, result, role_of_data(*run)) : Path();
    if (run) run::keep_external_scores(result, place);
    if (json_) {
      fmt::print("{}", result.text());
    } else {
      print(result);
    }
    if (run) save(*run, place, result);
  }

 private:
  void check_overrides(const recipe::Table& data, std::vector<std::string> used) const {
    used.insert(used.end(),
                {"model", "loss", "train.timeout_seconds", "data.on_error", "data." + split_});
    if (!data.has(split_)) {
      used.insert(used.end(), {"data.train", "data.valid_fraction", "data.group_by"});
    }
    const std::string command = "evaluate --split " + split_;
    recipe::Overrides{.set = overrides_.set}.check_used(command, used, {"", "model.freeze"});
    // One split may have to make room for another.
    used.emplace_back("data");
    recipe::Overrides{.unset = overrides_.unset}.check_used(command, used, {""});
  }

  /// The table that names the split's files, as TOML.
  std::string data_of(const recipe::Table& recipe) const {
    const recipe::Table data = recipe.table("data");
    return data.table(data.has(split_) ? split_ : "train").to_toml();
  }

  run::DataRole role_of_data(const run::RunFiles& run) const {
    const recipe::Table stored = recipe::load_recipe(run.recipe);
    const recipe::Table data = stored.table("data");
    if (!data.has(split_) && (split_ == "test" || !data.has("valid_fraction")))
      return run::DataRole::TheRunHasNone;
    const auto of_data = [](const std::string& key) {
      return key.starts_with("data") && !key.starts_with("data.cache_mb");
    };
    const bool changed = std::ranges::any_of(overrides_.set, of_data) ||
                         std::ranges::any_of(overrides_.unset, of_data);
    return changed ? run::DataRole::InItsPlace : run::DataRole::TheRunsOwn;
  }

  void save(const run::RunFiles& run, const Path& place, const evaluate::Evaluation& result) const {
    try {
      run::save_evaluation(run, place, result);
      if (split_ == "test" && exists(run.report))
        write_file(run.report, report::report_page(run, run.read_status()));
      if (place == run::evaluation_path(run, split_)) return;
      notice(fmt::format("saved as {}; `tutti compare --split {} --data {}` shows it",
                         place.string(), split_, run::data_name(result.origin)));
    } catch (const std::runtime_error& error) {
      warn(error.what());  // someone else's run can still be scored
    }
  }

  tasks::ScoredSplit choose_split(const recipe::Table& data, const tasks::Experiment& experiment) {
    if (split_.empty()) split_ = experiment.has_test_split() ? "test" : "valid";
    const bool held_out =
        data.has("valid_fraction") && data.number("valid_fraction", recipe::kRequired, {}) > 0;
    if (split_ == "test" ? !experiment.has_test_split() : !data.has("valid") && !held_out) {
      throw InputError("{} has no [data.{}]; name its files with --set data.{}.KEY=PATH", run_,
                       split_, split_);
    }
    return split_ == "test" ? tasks::ScoredSplit::Test : tasks::ScoredSplit::Valid;
  }

  std::string run_;
  std::string split_;
  evaluate::AudioRequests audio_;
  CleaningFlags cleaning_;
  recipe::Overrides overrides_;
  DeviceFlags devices_;

  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_evaluate_command() { return std::make_unique<Evaluate>(); }

}  // namespace tutti::cli
