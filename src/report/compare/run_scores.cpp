#include "report/compare/run_scores.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/error.h"
#include "core/random.h"
#include "core/terminal.h"
#include "metrics/audio_scores.h"
#include "recipe/changes.h"
#include "recipe/recipe.h"
#include "report/json_metrics.h"
#include "run/saved_evaluation.h"

namespace tutti::report {
namespace {

std::string quoted_for_shell(const std::string& word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-./=").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(word, plain)) return word;
  std::string text = "'";
  for (const char c : word) text += c == '\'' ? R"('\'')" : std::string(1, c);
  return text + "'";
}

std::map<std::string, std::string> run_settings(const run::RunFiles& files, const Json& status) {
  std::map<std::string, std::string> settings =
      recipe::settings_of(read_file(files.recipe, 1 << 24));
  if (const Json fingerprint = status.value(kFingerprintKey, Json()); fingerprint.is_string()) {
    settings[kFingerprintKey] = fingerprint.get<std::string>().substr(0, 8);
  }
  return settings;
}

/// The main result if `data` is empty, or the only one; otherwise the one that `data` names.
Path choose_evaluation(const run::RunFiles& files, const std::string& split,
                       const std::string& data) {
  const Path main = run::evaluation_path(files, split);
  const std::vector<Path> all = run::evaluation_paths(files, split);
  if (data.empty() && all.size() < 2) return all.empty() ? main : all.front();
  std::vector<Path> chosen;
  std::string list;
  for (const Path& path : all) {
    const std::optional<evaluate::Evaluation> saved = run::read_evaluation(path);
    if (!saved) continue;
    if (data.empty() ? path == main : run::is_of_data(saved->origin, data)) chosen.push_back(path);
    list += fmt::format("\n  {}  {}", run::data_name(saved->origin),
                        printable(fmt::format("{}", fmt::join(saved->origin.sources, ", "))));
  }
  if (chosen.size() != 1) {
    throw InputError(
        "{} has {} of {}{}; {}", files.folder.string(),
        chosen.empty() && !data.empty() ? "no result" : "several results", split,
        data.empty() ? "" : " for " + data,
        list.empty() ? "run `tutti evaluate` on that data" : "choose one with --data:" + list);
  }
  if (data.empty())
    notice(fmt::format("{} has results of other data than the first, which --data chooses:{}",
                       files.folder.string(), list));
  return chosen.front();
}

/// Each of the two below returns what stands in the way, if anything does.
std::string take_evaluation(const run::RunFiles& files, const std::string& split,
                            const std::string& data, RunScores& run) {
  const std::string command =
      fmt::format("tutti evaluate {} --split {}", quoted_for_shell(run.folder), split);
  const Path path = choose_evaluation(files, split, data);
  const std::optional<evaluate::Evaluation> saved = run::read_evaluation(path);
  if (!saved) {
    return fmt::format("{} is {}; run: {}", path.string(), exists(path) ? "damaged" : "missing",
                       command);
  }
  // A run may be handed on without its weights.
  const Path model = run::model_path(files.folder);
  if (exists(model) && saved->origin.model != evaluate::fingerprint_of(model)) {
    std::string scorers;
    for (const auto& [name, scorer] : saved->origin.external) {
      scorers += " --external " + quoted_for_shell(fmt::format("{}={}", name, scorer));
    }
    return fmt::format(
        "{} is stale: the best model has changed; run: {}{}{}", path.string(), command, scorers,
        path == run::evaluation_path(files, split) ? "" : ", with the --set that names its data");
  }
  std::erase_if(run.settings,
                [](const auto& setting) { return run::is_scored_setting(setting.first); });
  run.settings.insert(saved->origin.settings.begin(), saved->origin.settings.end());
  run.metrics = saved->means;
  run.data = saved->origin.data;
  run.external = saved->origin.external;
  return "";
}

/// The validation files, as the run's manifest lists them: a name, a stamp and a hash of each.
std::string validation_files(const run::RunFiles& files) {
  const Json manifest = Json::parse(run::text_if_any(files.data), nullptr, false);
  std::string text;
  if (!manifest.contains("files")) return text;
  for (const Json& row : manifest["files"]) {
    const std::string name = row.at(0).get<std::string>();
    if (name.starts_with("valid/") || name.starts_with("the mask of valid/")) {
      text += fmt::format("{} {}\n", name, row.at(2).dump());
    }
  }
  return text;
}

std::string take_best_row(const run::RunFiles& files, const Json& status, RunScores& run) {
  for (const Json& row : files.read_log()) {
    if (row["step"] != status.value("best_step", Json())) continue;
    std::ranges::move(metrics_in(row, "valid."), std::back_inserter(run.metrics));
  }
  if (run.metrics.empty()) {
    return fmt::format(
        "{} has no best validation on record; run `tutti evaluate {}`, and compare with --split",
        run.folder, quoted_for_shell(run.folder));
  }
  const std::optional<double> si_sdr = value_of(run.metrics, "si_sdr");
  const std::optional<double> gain = value_of(run.metrics, "si_sdr_gain");
  const double input = si_sdr && gain ? *si_sdr - *gain : 0;
  if (si_sdr && gain) run.metrics.push_back({metrics::kInputPrefix + std::string("si_sdr"), input});
  // The input's score tells apart other mixtures of the same files.
  run.data = std::to_string(stable_hash(fmt::format("{}{:.3f}", validation_files(files), input)));
  return "";
}

std::string take_scores(const std::string& split, const std::string& data, RunScores& run) {
  const run::RunFiles files(run.folder);
  if (!exists(files.recipe) || !exists(files.status)) {
    return fmt::format("{} is not a run folder: it lacks recipe.toml or run.json", run.folder);
  }
  const Json status = files.read_status();
  if (const std::string state = status.value("status", "unknown"); state != "finished") {
    warn(fmt::format("{} has not finished: its status is {}", run.folder, state));
  }
  run.settings = run_settings(files, status);
  std::string problem =
      split.empty() ? take_best_row(files, status, run) : take_evaluation(files, split, data, run);
  const recipe::Table model = recipe::load_recipe(files.recipe).table("model");
  if (model.has("weights"))
    run.settings["model.weights"] = model.text("weights", recipe::kRequired);
  return problem;
}

}  // namespace

std::vector<RunScores> read_run_scores(const std::vector<std::string>& folders,
                                       const std::string& split, const std::string& data) {
  std::vector<RunScores> runs;
  std::vector<std::string> problems;
  for (std::string folder : folders) {
    while (folder.size() > 1 && folder.ends_with('/')) folder.pop_back();
    try {
      std::string problem = take_scores(split, data, runs.emplace_back(RunScores{folder}));
      if (!problem.empty()) problems.push_back(std::move(problem));
    } catch (const Json::exception& error) {
      throw InputError("run.json or data.json of {} is damaged: {}", folder, error.what());
    }
  }
  if (!problems.empty()) throw InputError("{}", fmt::join(problems, "\n"));
  return runs;
}

}  // namespace tutti::report
