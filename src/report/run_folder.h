// Records a run in its folder, and shows its progress.
#pragma once

#include <atomic>
#include <fstream>

#include "engine/run.h"
#include "report/checkpoint_folder.h"
#include "report/folder_lock.h"
#include "report/progress.h"
#include "report/resumption.h"
#include "report/showcase.h"

namespace tutti {

class RunFolder final : public Observer {
 public:
  /// Puts the log and the models back to how they were at the checkpoint, or at the start.
  RunFolder(std::shared_ptr<const FolderLock> lock, RunDescription run, const DataManifest& data,
            const Experiment& experiment, const Resumption& from);

  void step_accepted(Index step, double loss) override;
  void step_refused(Index step, const std::string& reason) override;
  void log(const LogRow& row) override;
  void validated(Index step, const Validation& validation, std::span<const double> table,
                 Evaluator& evaluator, bool best) override;
  void save(Snapshot snapshot, Index step, std::span<const float> weights) override;
  void checkpoint(const Checkpoint& checkpoint) override;

  /// The best model may have to run once more, on `device`. `validation` is null if there is none.
  void mark_ended(const Outcome& outcome, const Validation* validation, Device& device);
  /// From any thread. Does not throw: the failure itself is what the user needs to hear.
  void mark_failed(const Failure& failure) const;

  /// Of training, over all sittings.
  double seconds() const { return earlier_seconds_ + progress_.seconds(); }

 private:
  /// Does `work` only if the folder is still this run's.
  void writing(const std::function<void()>& work) const;
  void keep_finished_models(Index step) const;
  void rewind(const Checkpoint& checkpoint);
  Json status(const char* state, const Json& more) const;
  void write_status(const Json& json) const;

  std::shared_ptr<const FolderLock> lock_;
  RunFiles files_;
  RunDescription run_;
  const ParameterLayout& parameters_;
  std::optional<Index> keep_;
  CheckpointFolder checkpoints_;
  /// The step of a provisional checkpoint, or 0.
  Index provisional_ = 0;
  std::ofstream metrics_;
  Showcase showcase_;
  Progress progress_;
  double earlier_seconds_;
  Index last_row_step_;
  double last_row_seconds_;
  std::atomic<Index> best_step_ = 0;
};

}  // namespace tutti
