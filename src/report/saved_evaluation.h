// The result of `evaluate`, as a run keeps it in eval/.
#pragma once

#include <array>
#include <map>

#include "recipe/table.h"
#include "report/run_files.h"
#include "tasks/scoring.h"

namespace tutti {

/// The keys of the file that no metric may have.
constexpr auto kEvaluationKeys =
    std::to_array<const char*>({"split", "examples", "origin", "input", "per_file", "path"});

/// What the scores belong to.
struct EvaluationOrigin {
  /// Fingerprints of the model file and of what was scored.
  std::string model;
  std::string data;
  /// The paths that the recipe gives for it.
  std::vector<std::string> sources;
  /// The keys of the model and the loss, which --set may have changed.
  std::map<std::string, std::string> settings;
  /// The commands, by name.
  std::map<std::string, std::string> external;
};

struct Evaluation {
  std::string split;
  EvaluationOrigin origin;
  Metrics means;
  ScoreDetails details;

  /// More metrics for each example, and their means.
  void add(const std::vector<Metrics>& examples);
  std::string text() const;
};

/// That of the split's main data.
Path evaluation_path(const RunFiles& run, const std::string& split);
/// Of what was scored.
enum class DataRole { TheRunsOwn, InItsPlace, TheRunHasNone };
/// Where a result belongs. The main path is for the run's own data, or if it has none for the first
/// that was scored. Other names have the data's fingerprint.
Path place_evaluation(const RunFiles& run, const Evaluation& result, DataRole role);
/// Any result of other data that lies there first gets a name of its own.
void save_evaluation(const RunFiles& run, const Path& path, const Evaluation& result);

/// The start of the data's fingerprint.
std::string data_name(const EvaluationOrigin& origin);
/// Whether `data` is that, or one of the sources, a folder above it or a part of its path.
bool is_of_data(const EvaluationOrigin& origin, const std::string& data);
/// Every result of the split that the run keeps, the main one first.
std::vector<Path> evaluation_paths(const RunFiles& run, const std::string& split);

/// Without the classes and their confusion. Empty if the file is missing or damaged.
std::optional<Evaluation> read_evaluation(const Path& file);

/// Takes over the external scores in `earlier` that were not made afresh, if they are of the same
/// model and data. Says which it keeps and which it drops.
void keep_external_scores(Evaluation& evaluation, const Path& earlier);

std::string fingerprint_of(const Path& model);
/// Of the images, and their labels or masks.
std::string fingerprint_of(const ScoreDetails& images);

bool is_scored_setting(const std::string& key);
std::map<std::string, std::string> scored_settings(const Table& recipe);

}  // namespace tutti
