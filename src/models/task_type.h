// What each task asks of a model. src/tasks has the table of how each is trained.
#pragma once

#include <span>

#include "models/architecture.h"
#include "recipe/factory.h"

namespace tutti::models {

struct TaskType {
  /// As a recipe's `task` has it.
  std::string_view name;
  /// Waveforms [examples, time, channels] in and out; or else images in, and logits out.
  bool audio;
  /// Whether there is an output for each sample or pixel, or one for the example.
  bool dense;
  /// The command that runs such a model.
  const char* command;
  std::span<const recipe::Factory<Architecture>> architectures;
};

extern const TaskType kEnhance;
extern const TaskType kClassify;
extern const TaskType kSegment;

/// Refuses an unknown task or table. For commands that read only some tables, `task` is optional.
const TaskType& read_task(const recipe::Table& recipe, bool required = true);
/// That of a model file's recipe. Throws an InputError unless `command` runs such a model.
const TaskType& task_for(std::string_view command, const recipe::Table& recipe, const Path& file);

}  // namespace tutti::models
