#include "cli/audio_evaluation.h"
#include "cli/cleaning_flags.h"
#include "cli/metric_lines.h"
#include "cli/scored_model.h"
#include "core/terminal.h"
#include "engine/measure_all.h"
#include "models/model_file.h"
#include "models/state_dict.h"
#include "recipe/changes.h"
#include "report/saved_evaluation.h"
#include "tasks/experiment.h"

namespace tutti {
namespace {

void print(const Evaluation& result) {
  const ScoreDetails& details = result.details;
  fmt::print("{:<20} {}\n{:<20} {}\n", "split", result.split, "examples", details.files.size());
  print_metrics(result.means);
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
            "  tutti evaluate runs/denoiser --external 'pesq=python3 pesq_wb.py'\n"
            "  tutti evaluate runs/cnn\n"
            "  tutti evaluate runs/cnn --set data.test.images=new-photos"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("RUN", "", run_,
                       "A run folder for its best model, a checkpoint or a model file");
    arguments.choice("--split", split_, {"valid", "test"},
                     "Which data to score (default: test, if the recipe has it)");
    arguments.optional("--save-audio", "DIR", audio_.folder, "Write the enhanced files there");
    arguments.many("--external", "NAME=COMMAND", audio_.scorers,
                   "Also score each pair of files with a program, which gets {reference} and "
                   "{estimate} and prints a number; may be repeated");
    cleaning_.declare(arguments, "Score what `enhance --stream` gives");
    arguments.overrides(overrides_);
    devices_.declare_device(arguments);
    devices_.declare_count(arguments, "How many GPUs or threads share the work (default: all)");
    arguments.overwrite(audio_.overwrite);
    arguments.json(json_);
  }

  void run() override {
    const auto [file, recipe, run] = find_scored_model(run_, overrides_);
    const auto experiment = read_experiment(recipe);
    const ScoredSplit split = choose_split(recipe.table("data"), *experiment);
    const SafetensorsReader model(file);
    check_overrides(recipe, model);
    const auto scoring = experiment->make_scoring(split, recipe_of(model));
    audio_.cleaning = cleaning_.options();

    Evaluation result{
        split_,
        {fingerprint_of(model.path()), "", paths_in(data_of(recipe)), scored_settings(recipe)}};
    result.origin.settings.merge(cleaning_.settings());
    if (const auto* validation = dynamic_cast<const EnhanceValidation*>(scoring.get())) {
      remove_leftovers_on_signals();
      AudioEvaluation(*validation, recipe, experiment->options().timeout_seconds, audio_)
          .run(model, devices_, result);
    } else {
      score_images(*experiment, *scoring, model, result);
    }
    const Path place = run ? place_evaluation(*run, result, role_of_data(*run)) : Path();
    if (run) keep_external_scores(result, place);
    if (json_) {
      fmt::print("{}", result.text());
    } else {
      print(result);
    }
    if (run) save(*run, place, result);
  }

 private:
  void check_overrides(const Table& recipe, const SafetensorsReader& model) const {
    const Table data = recipe.table("data");
    std::vector<std::string> used{"model", "loss", "train.timeout_seconds", "data.on_error",
                                  "data." + split_};
    if (!data.has(split_)) {
      used.insert(used.end(), {"data.train", "data.valid_fraction", "data.group_by"});
    }
    if (recipe.text("task", kRequired) == "enhance") {
      used.insert(used.end(),
                  {"data.sample_rate", "data.channel_mode", "data.channels", "data.check_pairs"});
      const bool inherits = !data.has(split_) ||
                            !(data.table(split_).has("noisy") || data.table(split_).has("augment"));
      if (inherits) used.insert(used.end(), {"data.degrade_validation", "data.train.augment"});
    } else {
      used.insert(used.end(), {"data.ignore", "data.cache_mb", "train.batch_size", "train.shards"});
      // The model's classes hold. Listing just those lets labels be their positions.
      const Table own = recipe_of(model).table("data");
      if (data.has("classes") && own.has("classes") &&
          data.toml_of("classes") == own.toml_of("classes")) {
        used.emplace_back("data.classes");
      }
    }
    const std::string command = "evaluate --split " + split_;
    Overrides{.set = overrides_.set}.check_used(command, used, {"", "model.freeze"});
    // One split may have to make room for another.
    used.emplace_back("data");
    Overrides{.unset = overrides_.unset}.check_used(command, used, {""});
  }

  void score_images(const Experiment& experiment, const Scoring& scoring,
                    const SafetensorsReader& model, Evaluation& result) {
    if (!audio_.folder.empty() || !audio_.scorers.empty() || !cleaning_.settings().empty()) {
      throw InputError(
          "--stream, --chunk-seconds, --save-audio and --external are for audio, but {} is a run "
          "on images",
          run_);
    }
    const std::vector<float> weights = read_state_dict(model, experiment.parameters());
    Job job(experiment.options().timeout_seconds);
    const std::vector<double> table =
        measure_all(scoring, weights, devices_.open_all(job, scoring.size()), job);
    result.means = scoring.summarise(table);
    result.details = scoring.details(table);
    result.origin.data = fingerprint_of(result.details);
  }

  /// The table that names the split's files, as TOML.
  std::string data_of(const Table& recipe) const {
    const Table data = recipe.table("data");
    return data.table(data.has(split_) ? split_ : "train").to_toml();
  }

  DataRole role_of_data(const RunFiles& run) const {
    const Table stored = load_recipe(run.recipe);
    const Table data = stored.table("data");
    if (!data.has(split_) && (split_ == "test" || !data.has("valid_fraction")))
      return DataRole::TheRunHasNone;
    const auto of_data = [](const std::string& key) {
      return key.starts_with("data") && !key.starts_with("data.cache_mb");
    };
    const bool changed = std::ranges::any_of(overrides_.set, of_data) ||
                         std::ranges::any_of(overrides_.unset, of_data);
    return changed ? DataRole::InItsPlace : DataRole::TheRunsOwn;
  }

  void save(const RunFiles& run, const Path& place, const Evaluation& result) const {
    try {
      save_evaluation(run, place, result);
      if (place == evaluation_path(run, split_)) return;
      notice(fmt::format("saved as {}; `tutti compare --split {} --data {}` shows it",
                         place.string(), split_, data_name(result.origin)));
    } catch (const std::runtime_error& error) {
      warn(error.what());  // someone else's run can still be scored
    }
  }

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
  AudioRequests audio_;
  CleaningFlags cleaning_;
  Overrides overrides_;
  DeviceChoice devices_;

  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_evaluate_command() { return std::make_unique<Evaluate>(); }

}  // namespace tutti
