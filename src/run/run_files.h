// The files of a run folder.
#pragma once

#include "core/files.h"
#include "core/json.h"

namespace tutti::run {

constexpr int kRunFormatVersion = 1;

struct RunFiles {
  explicit RunFiles(Path run) : folder(std::move(run)) {}

  Path folder;
  Path recipe = folder / "recipe.toml";
  Path status = folder / "run.json";
  Path data = folder / "data.json";
  Path metrics = folder / "metrics.jsonl";
  Path last = folder / "last.safetensors";
  Path best = folder / "best.safetensors";
  Path report = folder / "report.html";
  Path samples = folder / "samples";
  Path tensorboard = folder / "tensorboard";

  /// Throws an InputError if the folder already holds a run.
  void check_unused() const;
  /// Refuses a damaged file, and a format newer than this build's.
  Json read_status() const;
  /// The whole rows of the log. A kill may have cut the last one short.
  std::vector<Json> read_log() const;
  /// The same, one at a time.
  void for_each_row(const std::function<void(Json row)>& take) const;
};

/// Empty if the file is not there.
std::string text_if_any(const Path& file);

/// A model file, or the best model of a run folder; before there is one, its last.
Path model_path(const Path& model);

}  // namespace tutti::run
