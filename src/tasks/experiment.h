// A recipe of any task, read for training. It is all that `check`, `train`, `verify`, `bench`
// and `evaluate` know of the tasks.
#pragma once

#include "data/audio/corpus.h"
#include "data/corpus/data_manifest.h"
#include "engine/train_options.h"
#include "evaluate/audio_evaluation.h"
#include "evaluate/scoring.h"
#include "infer/model_cost.h"
#include "losses/loss_set.h"
#include "models/task_type.h"

namespace tutti::tasks {

struct Survey : data::Diagnostics {
  explicit Survey(data::Diagnostics diagnostics = {}) : data::Diagnostics(std::move(diagnostics)) {}

  Index train_files = 0;
  Index valid_files = 0;
  /// "401 files (17m42s)".
  std::string train;
  std::string valid;
  /// Of images: each class, and its images or pixels in training.
  std::vector<std::string> classes;
  std::vector<Index> class_counts;
  std::vector<data::DataFile> files;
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

struct EvaluationRequest {
  ScoredSplit split;
  const weights::SafetensorsReader& model;
  const engine::OpenReplicas& devices;
  evaluate::AudioRequests audio;
};

class Experiment {
 public:
  virtual ~Experiment() = default;

  virtual const engine::TrainOptions& options() const = 0;

  /// Before the survey: the NAME=COMMAND of each external scorer of validation. Throws an
  /// InputError if the monitor is left without one.
  virtual void validate_with(const std::vector<std::string>& scorers);

  /// Finds the data. All below needs this first, except in a benchmark.
  virtual Survey survey(data::FileIndex& index, data::Scrutiny scrutiny) = 0;
  virtual const ParameterLayout& parameters() const = 0;
  /// The model's, and then those of any later phases.
  virtual const ParameterLayout& trained_parameters() const { return parameters(); }
  /// Of a model on waveforms.
  virtual std::optional<infer::ModelCost> model_cost() const { return std::nullopt; }
  /// The part of the recipe that a model file carries.
  virtual std::string model_recipe() const = 0;
  /// Up to `count` examples, as the first steps get them. Call it before `make_task`.
  virtual std::vector<TrainingSample> samples(Index count) const = 0;
  /// Call it once. In a benchmark, the task runs on generated data.
  virtual std::unique_ptr<engine::Task> make_task() = 0;

  /// That task's validation; null if it has none.
  virtual const evaluate::Scoring* scoring() const = 0;

  virtual bool has_test_split() const = 0;
  /// The keys of [data] and [train] that evaluating a model on that split reads, beside those of
  /// all tasks.
  virtual std::vector<std::string> scored_keys(const std::string& split,
                                               const recipe::Table& model_recipe) const = 0;
  /// In place of the survey: scores a trained model on one split, which the recipe must have.
  virtual void evaluate(const EvaluationRequest& request, evaluate::Evaluation& result) = 0;
};

/// A benchmark needs no files and no length; and with `loss_only`, no model.
struct Benchmark {
  Index steps;
  bool loss_only = false;
};

std::unique_ptr<Experiment> read_experiment(const recipe::Table& recipe,
                                            std::optional<Benchmark> benchmark = std::nullopt);

/// Surveys, prints what it found, and throws an InputError if there are problems.
Survey usable_data(Experiment& experiment, data::FileIndex& index);

/// Adds what follows from having no validation data, if the survey found none.
void check_validation(Survey& survey, const engine::TrainOptions& options);

/// `loss` and each term.
std::vector<engine::Monitor> loss_monitors(const losses::LossSet& losses);

}  // namespace tutti::tasks
