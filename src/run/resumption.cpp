#include "run/resumption.h"

#include <fmt/ranges.h>

#include "core/error.h"
#include "core/terminal.h"
#include "recipe/changes.h"
#include "recipe/recipe.h"
#include "run/checkpoint_folder.h"
#include "weights/model_file.h"

namespace tutti::run {
namespace {

/// Keys that cannot change the result. The length is compared on its own.
const std::vector<std::string> kFreeKeys{"train.steps",
                                         "train.epochs",
                                         "train.checkpoint_every",
                                         "train.keep_checkpoints",
                                         "train.timeout_seconds",
                                         "train.max_refused_steps",
                                         "data.cache_mb",
                                         "data.on_error",
                                         "data.test"};

/// A run from before these keys goes on as it began.
recipe::Table parse_run_recipe(const std::string& text, const RunFiles& files) {
  const recipe::Table stored = recipe::parse_recipe(text, files.recipe.string());
  recipe::Overrides missing;
  for (const char* key : {"check_pairs", "degrade_validation", "hold_out_noise"}) {
    if (stored.text("task", "") != "enhance" || stored.table("data").has(key)) continue;
    missing.set.push_back(fmt::format("data.{}=false", key));
  }
  if (stored.text("task", "") == "enhance" && !stored.table("train").has("phase_warmup_steps")) {
    missing.set.emplace_back("train.phase_warmup_steps=0");
  }
  return weights::parse_recorded_recipe(text, files.recipe.string(), missing);
}

void check_recipe(const RunFiles& files, const std::string& saved, const RunDescription& run) {
  // Read again, it gets the defaults of keys that its version of tutti did not have.
  const recipe::Table before = parse_run_recipe(saved, files);
  tasks::read_experiment(before);
  const auto changes = recipe::changes_between(before.to_toml(), run.recipe, kFreeKeys);
  if (changes.empty()) return;
  throw InputError(
      "cannot resume {}, since the recipe has changed: {}. Undo that, or start a new run with "
      "--out; "
      "model.weights lets it start from this one's model",
      files.folder.string(), fmt::join(changes, "; "));
}

void check_data(const RunFiles& files, const std::string& saved, const data::DataManifest& data) {
  if (saved == data.fingerprint()) return;
  throw InputError(
      "cannot resume {}, since the data has changed: {}. Put it back, or start a new run with "
      "--out",
      files.folder.string(),
      data.changes_since(data::DataManifest::from_text(text_if_any(files.data))));
}

void check_length(const RunFiles& files, Index saved, const RunDescription& run,
                  const tasks::Experiment& experiment) {
  if (run.steps < saved) {
    throw InputError(
        "cannot resume {}, since the recipe has changed: train.steps or train.epochs came to {} "
        "steps and now to {}. A run may get longer but not shorter; --stop-after pauses it early",
        files.folder.string(), saved, run.steps);
  }
  if (run.steps == saved) return;
  notice(fmt::format("training now lasts {} steps instead of {}{}", run.steps, saved,
                     experiment.options().depends_on_length()
                         ? ", and the cosine schedule stretches to that"
                         : ""));
}

}  // namespace

std::string recorded_recipe(const RunFiles& files) {
  const std::string saved = CheckpointFolder(files.folder).newest_recipe();
  // A finished run needs no checkpoint.
  return saved.empty() && exists(files.last) ? text_if_any(files.recipe) : saved;
}

void keep_recorded_model(const recipe::Table& recipe, const RunFiles& files) {
  const auto holds = [](const recipe::Table& table, const char* key) {
    return std::ranges::count(table.keys(), key) > 0;
  };
  if (!holds(recipe, "model") || !exists(files.recipe)) return;
  const recipe::Table model = recipe.table("model");
  if (holds(model, "weights") && !holds(model, "type"))
    model.fill_from(parse_run_recipe(text_if_any(files.recipe), files).table("model"));
}

void keep_recorded_values(const recipe::Table& recipe,
                          std::unique_ptr<tasks::Experiment>& experiment,
                          const std::string& recorded, const RunFiles& files) {
  const recipe::Table before = parse_run_recipe(recorded, files);
  // One value may bring other keys into play.
  for (;;) {
    const std::vector<std::string> kept = recipe.take_defaults_from(before, kFreeKeys);
    if (kept.empty()) return;
    notice(printable(fmt::format("keeping the run's {}", fmt::join(kept, ", "))));
    experiment = tasks::read_experiment(recipe);
  }
}

Resumption find_resumption(const RunFiles& files, const RunDescription& run,
                           const data::DataManifest& data, const tasks::Experiment& experiment) {
  const Json status = exists(files.status) ? files.read_status() : Json::object();
  const bool finished = status.value("status", "") == "finished";
  const auto check_folder = [&] {
    check_recipe(files, text_if_any(files.recipe), run);
    check_data(files, status.value("data_fingerprint", run.data_fingerprint), data);
  };
  if (finished && status.value("steps", Index{0}) == run.steps) {
    check_folder();
    return {.finished = true};
  }

  const std::optional<CheckpointFile> file = CheckpointFolder(files.folder).newest();
  if (!file) {
    // A run saves a checkpoint before any model.
    if (status.empty()) files.check_unused();
    if (exists(files.last)) check_folder();
    if (exists(files.last) || exists(files.best) ||
        (status.contains("step") && !files.read_log().empty())) {
      throw InputError(
          "{} has {} but no checkpoint to go on from, and starting afresh would lose them. Put "
          "checkpoints/ back, or start a new run from its model with --out and model.weights",
          files.folder.string(),
          exists(files.last) || exists(files.best) ? "models" : "rows in its log");
    }
    return {};
  }
  check_recipe(files, file->run().recipe, run);
  check_data(files, file->run().data_fingerprint, data);
  check_length(files, file->run().steps, run, experiment);
  if (const std::string other = run.machine.difference_from(file->run().machine); !other.empty()) {
    warn(
        fmt::format("this differs from where the checkpoint was made in {}. Training goes on, but "
                    "its bits may not be those of an unbroken run",
                    other));
  }
  notice("resuming from " + file->path().string());
  Resumption from{.checkpoint = file->read(experiment.trained_parameters()),
                  .seconds = file->seconds()};
  if (finished && !status.contains("stopped_early"))
    from.finished_at = status.value("steps", Index{0});
  // Such a run cannot equal one that was longer from the start, so its annealed model stays a
  // candidate for the best.
  if (experiment.options().depends_on_length() && from.checkpoint->state.step == file->run().steps)
    from.earlier_end = file->run().steps;
  return from;
}

}  // namespace tutti::run
