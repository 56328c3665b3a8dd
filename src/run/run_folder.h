// Records a run in its folder, and shows its progress.
#pragma once

#include <atomic>
#include <fstream>

#include "engine/run.h"
#include "run/checkpoint_folder.h"
#include "run/folder_lock.h"
#include "run/progress.h"
#include "run/reporter.h"
#include "run/resumption.h"

namespace tutti::run {

class RunFolder final : public engine::Observer {
 public:
  /// Puts the log and the models back to how they were at the checkpoint, or at the start.
  RunFolder(std::shared_ptr<const FolderLock> lock, RunDescription run,
            const data::DataManifest& data, const tasks::Experiment& experiment,
            const Resumption& from, MakeReporter make_reporter);

  void step_accepted(Index step, double loss) override;
  void step_refused(Index step, const std::string& reason) override;
  void log(const engine::LogRow& row) override;
  void validated(Index step, std::span<const double> scores, Evaluator& evaluator,
                 bool best) override;
  void save(engine::Snapshot snapshot, Index step, std::span<const float> weights) override;
  void checkpoint(const engine::Checkpoint& checkpoint) override;

  /// The best model may have to run once more, on `device`.
  void mark_ended(const engine::Outcome& outcome, Device& device);
  /// From any thread. Does not throw: the failure itself is what the user needs to hear.
  void mark_failed(const Failure& failure) const;

  /// Of training, over all invocations.
  double seconds() const { return earlier_seconds_ + progress_.seconds(); }

 private:
  /// Does `work` only if the folder is still this run's.
  void writing(const std::function<void()>& work) const;
  void keep_finished_models(Index step) const;
  void rewind(const engine::Checkpoint& checkpoint);
  Json status(const char* state, const Json& more) const;
  void write_status(const Json& json) const;

  std::shared_ptr<const FolderLock> lock_;
  RunFiles files_;
  RunDescription run_;
  /// Of the model, and of all phases.
  const ParameterLayout& parameters_;
  const ParameterLayout& trained_;
  std::optional<Index> keep_;
  CheckpointFolder checkpoints_;
  /// The step of a provisional checkpoint, or 0.
  Index provisional_ = 0;
  std::ofstream metrics_;
  std::unique_ptr<Reporter> reporter_;
  /// Null without validation data.
  const evaluate::Scoring* scoring_;
  Progress progress_;
  double earlier_seconds_;
  Index last_row_step_;
  double last_row_seconds_;
  std::atomic<Index> best_step_ = 0;
};

}  // namespace tutti::run
