// The result of `evaluate`, as a run keeps it in eval/.
#pragma once

#include <array>
#include <map>

#include "evaluate/evaluation.h"
#include "recipe/table.h"
#include "run/run_files.h"

namespace tutti::run {

/// That of the split's main data.
Path evaluation_path(const RunFiles& run, const std::string& split);
/// Of what was scored.
enum class DataRole { TheRunsOwn, InItsPlace, TheRunHasNone };
/// Where a result belongs. The main path is for the run's own data, or if it has none for the first
/// that was scored. Other names have the data's fingerprint.
Path place_evaluation(const RunFiles& run, const evaluate::Evaluation& result, DataRole role);
/// Any result of other data that lies there first gets a name of its own.
void save_evaluation(const RunFiles& run, const Path& path, const evaluate::Evaluation& result);

/// The start of the data's fingerprint.
std::string data_name(const evaluate::EvaluationOrigin& origin);
/// Whether `data` is that, or one of the sources, a folder above it or a part of its path.
bool is_of_data(const evaluate::EvaluationOrigin& origin, const std::string& data);
/// Every result of the split that the run keeps, the main one first.
std::vector<Path> evaluation_paths(const RunFiles& run, const std::string& split);

/// Without the classes and their confusion. Empty if the file is missing or damaged.
std::optional<evaluate::Evaluation> read_evaluation(const Path& file);

/// Takes over the external scores in `earlier` that were not made afresh, if they are of the same
/// model and data. Says which it keeps and which it drops.
void keep_external_scores(evaluate::Evaluation& evaluation, const Path& earlier);

bool is_scored_setting(const std::string& key);
std::map<std::string, std::string> scored_settings(const recipe::Table& recipe);

}  // namespace tutti::run
