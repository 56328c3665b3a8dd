#include "run/run_files.h"

#include <fnmatch.h>

#include <algorithm>
#include <sstream>

#include "core/error.h"
#include "core/heartbeat.h"
#include "run/checkpoint_folder.h"

namespace tutti::run {

namespace {

/// Whether any file has a name like those of a run's samples, such as 1-clean.wav.
bool holds_samples(const Path& folder) {
  std::error_code absent;
  return std::ranges::any_of(
      std::filesystem::directory_iterator(folder, absent), [](const Path& file) {
        return file.filename() == "index.json" ||
               ::fnmatch("[1-9]*-*.[pw][na][gv]", file.filename().c_str(), 0) == 0;
      });
}

}  // namespace

void RunFiles::check_unused() const {
  if (CheckpointFolder(folder).holds_any()) {
    throw InputError(
        "{} already holds a run; go on with --resume, choose another folder with --out, or delete "
        "it",
        folder.string());
  }
  for (const Path* file : {&status, &metrics, &last, &best, &recipe, &data, &report}) {
    if (!exists(*file)) continue;
    throw InputError(
        "{} already holds a run's {}; {}choose another folder with --out, or delete it",
        folder.string(), file->filename().string(), file == &status ? "go on with --resume, " : "");
  }
  if (holds_samples(samples))
    throw InputError(
        "{} holds files that the run would write over; choose another folder with --out, or move "
        "them",
        samples.string());
}

Json RunFiles::read_status() const {
  Json json = Json::parse(read_file(status, Index{1} << 24), nullptr, false);
  if (!json.is_object() || !json.contains("format_version")) {
    throw InputError(
        "{} is damaged, or is not tutti's; remove it to resume from the checkpoints alone",
        status.string());
  }
  if (json["format_version"] != kRunFormatVersion) {
    throw InputError("{} has format version {}, but this tutti reads version {}; update tutti",
                     status.string(), json["format_version"].dump(), kRunFormatVersion);
  }
  return json;
}

std::vector<Json> RunFiles::read_log() const {
  std::vector<Json> rows;
  for_each_row([&](Json row) { rows.push_back(std::move(row)); });
  return rows;
}

void RunFiles::for_each_row(const std::function<void(Json row)>& take) const {
  std::istringstream lines(text_if_any(metrics));
  for (std::string line; std::getline(lines, line);) {
    Json row = Json::parse(line, nullptr, false);
    if (row.contains("step") && row["step"].is_number_integer()) take(std::move(row));
    beat();
  }
}

std::string text_if_any(const Path& file) {
  return exists(file) ? read_file(file, Index{1} << 34) : "";
}

Path model_path(const Path& model) {
  if (!is_directory(model)) return model;
  const RunFiles run(model);
  return !exists(run.best) && exists(run.last) ? run.last : run.best;
}

}  // namespace tutti::run
