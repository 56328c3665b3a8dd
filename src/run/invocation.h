// One invocation of a run: from the recipe and whatever its folder holds, to a pause or the end.
#pragma once

#include "engine/trainer.h"
#include "run/device_choice.h"
#include "run/folder_lock.h"
#include "run/reporter.h"
#include "run/run_folder.h"

namespace tutti::run {

/// Every process of the job makes one. Only the leader's touches the folder.
class Invocation {
 public:
  Invocation(engine::Job& job, DeviceChoice& devices, const recipe::Table& recipe,
             tasks::Experiment& experiment, const Path& folder, bool resume);

  /// False if the run had finished before.
  bool has_work() const { return !from_.finished; }
  engine::Outcome train(engine::RunControls controls, MakeReporter make_reporter);
  /// Wherever the folder has been moved.
  RunFiles files() const { return lock_ ? RunFiles(lock_->name()) : files_; }

 private:
  void lock_folder();
  tasks::Survey survey_in_turn(data::FileIndex& index);
  data::DataManifest agree_on_data(const std::vector<data::DataFile>& files,
                                   const data::FileIndex& index);
  RunDescription agree_on_run(DeviceChoice& devices, const recipe::Table& recipe);
  void share_resumption();

  engine::Job& job_;
  tasks::Experiment& experiment_;
  RunFiles files_;
  bool resume_;
  /// Shared with the job, which may have a failure to record after the invocation is gone.
  std::shared_ptr<FolderLock> lock_;
  std::unique_ptr<engine::Task> task_;
  std::optional<engine::Trainer> trainer_;
  data::DataManifest data_;
  RunDescription run_;
  Resumption from_;
};

}  // namespace tutti::run
