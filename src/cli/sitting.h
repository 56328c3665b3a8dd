// One sitting of a run: from the recipe and whatever its folder holds, to a pause or the end.
#pragma once

#include "cli/device_choice.h"
#include "engine/trainer.h"
#include "report/folder_lock.h"
#include "report/run_folder.h"

namespace tutti {

/// Every process of the job makes one. Only the leader's touches the folder.
class Sitting {
 public:
  Sitting(Job& job, DeviceChoice& devices, const Table& recipe, Experiment& experiment,
          const Path& folder, bool resume);

  /// False if the run had finished before.
  bool has_work() const { return !from_.finished; }
  Outcome train(Course course);
  /// Wherever the folder has been moved.
  RunFiles files() const { return lock_ ? RunFiles(lock_->name()) : files_; }

 private:
  void lock_folder();
  Survey survey_in_turn(FileIndex& index);
  DataManifest agree_on_data(const std::vector<DataFile>& files, const FileIndex& index);
  RunDescription agree_on_run(DeviceChoice& devices, const Table& recipe);
  void share_resumption();

  Job& job_;
  Experiment& experiment_;
  RunFiles files_;
  bool resume_;
  /// Shared with the job, which may have a failure to record after the sitting is gone.
  std::shared_ptr<FolderLock> lock_;
  std::unique_ptr<Task> task_;
  std::optional<Trainer> trainer_;
  DataManifest data_;
  RunDescription run_;
  Resumption from_;
};

}  // namespace tutti
