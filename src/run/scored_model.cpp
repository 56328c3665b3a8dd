#include "run/scored_model.h"

#include <algorithm>

#include "core/error.h"
#include "run/checkpoint_file.h"
#include "weights/model_file.h"

namespace tutti::run {
namespace {

struct RecipeText {
  std::string text;
  std::string name;
  /// What it lacks to be a whole recipe.
  std::vector<std::string> additions;
};

RecipeText recipe_of_run(const RunFiles& run) {
  if (!exists(run.recipe)) {
    throw InputError("{} is not a run folder: it has no recipe.toml", run.folder.string());
  }
  return {read_file(run.recipe, Index{1} << 24), run.recipe.string()};
}

/// A model file on its own knows no data and no loss. Its training split is never read.
RecipeText recipe_around(const weights::SafetensorsReader& file) {
  const std::string task = weights::recipe_of(file).text("task", recipe::kRequired);
  RecipeText recipe{
      file.metadata().at("tutti.recipe"), file.path().string(), {"train={batch_size=32, steps=1}"}};
  std::vector<std::string>& more = recipe.additions;
  if (task == "enhance") {
    more.insert(more.end(), {"data.segment_seconds=4", "data.train={clean='.', noisy='.'}",
                             "loss={l1={}, stft={}}"});
  } else if (task == "classify") {
    more.insert(more.end(), {"data.train={images='.'}", "loss={cross_entropy={}}"});
  } else {
    more.insert(more.end(), {"data.train={images='.', masks='.'}", "loss={dice={}}"});
  }
  return recipe;
}

RecipeText recipe_for(const Path& target) {
  if (is_directory(target)) return recipe_of_run(RunFiles(target));
  const weights::SafetensorsReader file(target);
  if (file.metadata().contains("tutti.checkpoint_version")) {
    return {CheckpointFile(target).run().recipe, target.string()};
  }
  const RunFiles beside(absolute(target).parent_path());
  const bool of_run =
      target.filename() == beside.best.filename() || target.filename() == beside.last.filename();
  return of_run && exists(beside.recipe) ? recipe_of_run(beside) : recipe_around(file);
}

/// The changes that make a recipe describe the model in `file`.
std::vector<std::string> options_of(const weights::SafetensorsReader& file,
                                    const recipe::Table& recipe, std::vector<std::string>& unset) {
  const recipe::Table own = weights::recipe_of(file);
  if (own.text("task", recipe::kRequired) != recipe.text("task", recipe::kRequired)) {
    throw InputError("{} is a model for another task than the run's", file.path().string());
  }
  std::vector<std::string> changes{"model=" + own.toml_of("model")};
  if (own.text("task", recipe::kRequired) != "enhance") return changes;
  for (const std::string key : {"sample_rate", "channel_mode", "channels"}) {
    if (own.table("data").has(key)) {
      changes.push_back(fmt::format("data.{}={}", key, own.table("data").toml_of(key)));
    } else if (recipe.table("data").has(key)) {
      unset.push_back("data." + key);
    }
  }
  return changes;
}

}  // namespace

ScoredModel find_scored_model(const Path& target, recipe::Overrides overrides) {
  const RecipeText source = recipe_for(target);
  const recipe::Table stored = recipe::parse_recipe(source.text, source.name);
  const recipe::Table asked = recipe::parse_recipe("", "", {overrides.set}).table("model");
  const Path file =
      model_path(asked.has("weights") ? asked.path("weights", recipe::kBuiltinPrefix) : target);
  std::vector<std::string> changes = source.additions;
  for (const std::string key : {"level_db", "extends_bandwidth"}) {
    if (stored.table("data").has(key)) overrides.unset.push_back("data." + key);
  }

  const RunFiles run(is_directory(target) ? target : absolute(target).parent_path());
  std::error_code missing;
  const bool best = exists(run.recipe) && equivalent(file, model_path(run.folder), missing);
  if (!best) {
    std::ranges::move(options_of(weights::SafetensorsReader(file), stored, overrides.unset),
                      std::back_inserter(changes));
  }
  overrides.set.insert(overrides.set.begin(), changes.begin(), changes.end());
  return {file, weights::parse_recorded_recipe(source.text, source.name, overrides),
          best ? std::optional(run) : std::nullopt};
}

}  // namespace tutti::run
