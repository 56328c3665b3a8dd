#include "report/saved_evaluation.h"

#include <fmt/format.h>

#include "core/terminal.h"
#include "metrics/audio_scores.h"
#include "recipe/changes.h"
#include "report/data_manifest.h"

namespace tutti {
namespace {

/// A whole matrix grows with the square of the classes.
constexpr std::size_t kMaxMatrixClasses = 256;

Path path_by_data(const RunFiles& run, const Evaluation& result) {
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

void Evaluation::add(const std::vector<Metrics>& examples) {
  for (std::size_t i = 0; i < examples.size(); ++i) {
    Metrics& own = details.files[i].metrics;
    own.insert(own.end(), examples[i].begin(), examples[i].end());
  }
  for (Metric& mean : mean_of(examples)) means.push_back(std::move(mean));
}

std::string Evaluation::text() const {
  Json json = with_metrics({{"split", split}, {"examples", details.files.size()}}, means);
  if (!details.classes.empty()) json["classes"] = details.classes;
  if (const auto matrix = details.confusion_matrix(kMaxMatrixClasses); !matrix.empty())
    json["confusion"] = matrix;
  for (const Confusion& cell : details.confusion)
    json["confusion_cells"].push_back({cell.truth, cell.predicted, cell.count});
  json["origin"] = {{"model", origin.model},
                    {"data", origin.data},
                    {"sources", origin.sources},
                    {"settings", origin.settings},
                    {"external", origin.external}};
  Json files = Json::array();
  for (const auto& [path, metrics] : details.files) {
    files.push_back(with_metrics({{"path", path}}, metrics));
  }
  json["per_file"] = std::move(files);
  return to_text(json, 2);
}

Path evaluation_path(const RunFiles& run, const std::string& split) {
  return run.folder / "eval" / (split + ".json");
}

Path place_evaluation(const RunFiles& run, const Evaluation& result, DataRole role) {
  Path main = evaluation_path(run, result.split);
  if (role == DataRole::TheRunsOwn) return main;
  const std::optional<Evaluation> there = read_evaluation(main);
  if (there ? there->origin.data == result.origin.data : role == DataRole::TheRunHasNone)
    return main;
  return path_by_data(run, result);
}

void save_evaluation(const RunFiles& run, const Path& path, const Evaluation& result) {
  if (const auto there = read_evaluation(path); there && there->origin.data != result.origin.data) {
    const Path aside = path_by_data(run, {result.split, there->origin});
    write_file(aside, text_if_any(path));
    notice(fmt::format("{} was of other data, and is kept as {}", path.string(), aside.string()));
  }
  write_file(path, result.text());
  // Or there would be two of this data.
  if (const Path twin = path_by_data(run, result); twin != path) remove(twin);
}

std::string data_name(const EvaluationOrigin& origin) {
  return fmt::format("{:.8}", origin.data.find_first_not_of("0123456789abcdef") == std::string::npos
                                  ? origin.data
                                  : "unknown");
}

bool is_of_data(const EvaluationOrigin& origin, const std::string& data) {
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

std::optional<Evaluation> read_evaluation(const Path& file) {
  using Texts = std::map<std::string, std::string>;
  try {
    const Json json = Json::parse(text_if_any(file));
    const Json& origin = json.at("origin");
    Evaluation evaluation{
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

void keep_external_scores(Evaluation& evaluation, const Path& earlier) {
  const std::optional<Evaluation> old = read_evaluation(earlier);
  if (!old) return;
  EvaluationOrigin& origin = evaluation.origin;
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
    const std::string input = kInputPrefix + name;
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

std::string fingerprint_of(const Path& model) {
  return DataManifest({{"model", model}}, {}).fingerprint();
}

std::string fingerprint_of(const ScoreDetails& images) {
  std::vector<DataFile> files;
  const auto add = [&](const Path& path, const Metrics& metrics) {
    // An image in an IDX file has only a name.
    const bool own_file = is_regular_file(path);
    files.push_back({fmt::format("{} {}", own_file ? "" : path.filename().string(),
                                 value_of(metrics, "label").value_or(0)),
                     own_file ? path.string() : ""});
  };
  for (const auto& [origin, metrics] : images.files) {
    const std::size_t mask = origin.find(" and /");
    add(origin.substr(0, mask), metrics);
    if (mask != std::string::npos) add(origin.substr(origin.find('/', mask)), metrics);
  }
  return DataManifest(files, {}).fingerprint();
}

bool is_scored_setting(const std::string& key) {
  return key.starts_with("model.") || key.starts_with("loss.");
}

std::map<std::string, std::string> scored_settings(const Table& recipe) {
  std::map<std::string, std::string> settings = settings_of(recipe.to_toml());
  std::erase_if(settings, [](const auto& setting) { return !is_scored_setting(setting.first); });
  return settings;
}

}  // namespace tutti
