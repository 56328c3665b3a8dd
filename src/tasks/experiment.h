// A recipe of any task, read for training. It is all that `check`, `train`, `verify`, `bench`
// and `evaluate` know of the tasks.
#pragma once

#include "data/corpus.h"
#include "engine/train_options.h"
#include "losses/loss_set.h"
#include "tasks/scoring.h"

namespace tutti {

/// Something that training reads.
struct DataFile {
  /// Stays the same when the data moves, such as "train/clean/p232_001".
  std::string name;
  /// Empty where the name says it all, as for a label.
  std::string path;
};

struct Survey : Remarks {
  explicit Survey(Remarks remarks = {}) : Remarks(std::move(remarks)) {}

  Index train_files = 0;
  Index valid_files = 0;
  /// "401 files (17m42s)".
  std::string train;
  std::string valid;
  std::vector<DataFile> files;
};

/// A training example, for a person to listen to or look at.
struct TrainingSample {
  struct File {
    /// Such as "noisy.wav".
    std::string name;
    std::function<void(const Destination&)> write;
  };

  std::string origin;
  std::vector<File> files;
};

enum class ScoredSplit { Valid, Test };

class Experiment {
 public:
  virtual ~Experiment() = default;

  virtual const TrainOptions& options() const = 0;

  /// Finds the data. All below needs this first, except in a benchmark.
  virtual Survey survey(FileIndex& index, Scrutiny scrutiny) = 0;
  virtual const ParameterLayout& parameters() const = 0;
  /// The part of the recipe that a model file carries.
  virtual std::string model_recipe() const = 0;
  /// Up to `count` examples, as the first steps get them. Call it before `make_task`.
  virtual std::vector<TrainingSample> samples(Index count) const = 0;
  /// Call it once. In a benchmark, the task runs on generated data.
  virtual std::unique_ptr<Task> make_task() = 0;

  virtual bool has_test_split() const = 0;
  /// In place of the survey: finds one split, which the recipe must have, for a trained model.
  virtual std::unique_ptr<Scoring> make_scoring(ScoredSplit split, const Table& model_recipe) = 0;
};

/// A benchmark needs no files and no length; and with `loss_only`, no model.
struct Benchmark {
  Index steps;
  bool loss_only = false;
};

std::unique_ptr<Experiment> read_experiment(const Table& recipe,
                                            std::optional<Benchmark> benchmark = std::nullopt);

/// Surveys, prints what it found, and throws an InputError if there are problems.
Survey usable_data(Experiment& experiment, FileIndex& index);

/// Adds what follows from having no validation data, if the survey found none.
void check_validation(Survey& survey, const TrainOptions& options);

/// `loss` and each term.
std::vector<Monitor> loss_monitors(const LossSet& losses);

/// Refuses an unknown task or table. For commands that read only some tables, `task` is optional.
Domain check_outline(const Table& recipe, bool task_required);

}  // namespace tutti
