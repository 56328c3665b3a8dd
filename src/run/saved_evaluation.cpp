#include "run/saved_evaluation.h"

#include <fmt/format.h>

#include "core/terminal.h"
#include "metrics/audio_scores.h"
#include "recipe/changes.h"

namespace tutti::run {
namespace {

Path path_by_data(const RunFiles& run, const evaluate::Evaluation& result) {
  return evaluation_path(run, fmt::format("{}-{}", result.split, data_name(result.origin)));
}

Metrics numbers_in(const Json& object) {
  Metrics metrics;
  for (const auto& item : object.items()) {
    const Json& value = item.value();
    if (value.is_null()) metrics.push_back({item.key()});
    if (value.is_number_float()) metrics.push_back({item.key(), value.get<double>()});
  }
  return metrics;
}

}  // namespace

Path evaluation_path(const RunFiles& run, const std::string& split) {
  return run.folder / "eval" / (split + ".json");
}

Path place_evaluation(const RunFiles& run, const evaluate::Evaluation& result, DataRole role) {
  Path main = evaluation_path(run, result.split);
  if (role == DataRole::TheRunsOwn) return main;
  const std::optional<evaluate::Evaluation> there = read_evaluation(main);
  if (there ? there->origin.data == result.origin.data : role == DataRole::TheRunHasNone)
    return main;
  return path_by_data(run, result);
}

void save_evaluation(const RunFiles& run, const Path& path, const evaluate::Evaluation& result) {
  if (const auto there = read_evaluation(path); there && there->origin.data != result.origin.data) {
    const Path aside = path_by_data(run, {result.split, there->origin});
    write_file(aside, text_if_any(path));
    notice(fmt::format("{} was of other data, and is kept as {}", path.string(), aside.string()));
  }
  write_file(path, result.text());
  // Or there would be two of this data.
  if (const Path twin = path_by_data(run, result); twin != path) remove(twin);
}

std::string data_name(const evaluate::EvaluationOrigin& origin) {
  return fmt::format("{:.8}", origin.data.find_first_not_of("0123456789abcdef") == std::string::npos
                                  ? origin.data
                                  : "unknown");
}

bool is_of_data(const evaluate::EvaluationOrigin& origin, const std::string& data) {
  const auto as_folder = [](const Path& path) { return (path / "").lexically_normal().string(); };
  const std::string whole = as_folder(absolute(Path(data)));
  const std::string part = as_folder("/" + data);
  return data == data_name(origin) ||
         std::ranges::any_of(origin.sources, [&](const std::string& source) {
           return as_folder(source).starts_with(whole) ||
                  as_folder(source).find(part) != std::string::npos;
         });
}

std::vector<Path> evaluation_paths(const RunFiles& run, const std::string& split) {
  const Path main = evaluation_path(run, split);
  std::vector<Path> paths;
  std::error_code absent;
  for (const Path& path : std::filesystem::directory_iterator(main.parent_path(), absent)) {
    if (path.extension() == ".json" && path.filename().string().starts_with(split + "-"))
      paths.push_back(path);
  }
  std::ranges::sort(paths);
  if (exists(main)) paths.insert(paths.begin(), main);
  return paths;
}

std::optional<evaluate::Evaluation> read_evaluation(const Path& file) {
  using Texts = std::map<std::string, std::string>;
  try {
    const Json json = Json::parse(text_if_any(file));
    const Json& origin = json.at("origin");
    evaluate::Evaluation evaluation{
        json.at("split").get<std::string>(),
        {origin.at("model").get<std::string>(), origin.at("data").get<std::string>(),
         origin.value("sources", std::vector<std::string>()), origin.at("settings").get<Texts>(),
         origin.at("external").get<Texts>()},
        numbers_in(json)};
    for (const Json& row : json.at("per_file")) {
      evaluation.details.files.push_back({row.at("path").get<std::string>(), numbers_in(row)});
    }
    return evaluation;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

void keep_external_scores(evaluate::Evaluation& evaluation, const Path& earlier) {
  const std::optional<evaluate::Evaluation> old = read_evaluation(earlier);
  if (!old) return;
  evaluate::EvaluationOrigin& origin = evaluation.origin;
  const bool same_model = old->origin.model == origin.model;
  const bool same_data = old->origin.data == origin.data &&
                         old->details.files.size() == evaluation.details.files.size();
  for (const auto& [name, command] : old->origin.external) {
    if (origin.external.contains(name)) continue;
    if (!same_model || !same_data || old->origin.settings != origin.settings) {
      const char* other = same_data ? "other settings" : "other data";
      warn(fmt::format("the {} scores in {} are of {}, and are dropped; give --external again",
                       name, earlier.string(), same_model ? other : "another model"));
      continue;
    }
    const std::string input = metrics::kInputPrefix + name;
    std::vector<Metrics> scores(old->details.files.size());
    for (std::size_t i = 0; i < scores.size(); ++i) {
      const Metrics& saved = old->details.files[i].metrics;
      scores[i] = {{name, value_of(saved, name)}, {input, value_of(saved, input)}};
    }
    evaluation.add(scores);
    origin.external[name] = command;
    notice(fmt::format("{} is kept from the last evaluation of this model on this data", name));
  }
}

bool is_scored_setting(const std::string& key) {
  return key.starts_with("model.") || key.starts_with("loss.");
}

std::map<std::string, std::string> scored_settings(const recipe::Table& recipe) {
  std::map<std::string, std::string> settings = recipe::settings_of(recipe.to_toml());
  std::erase_if(settings, [](const auto& setting) { return !is_scored_setting(setting.first); });
  return settings;
}

}  // namespace tutti::run
