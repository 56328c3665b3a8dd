#include "cli/sitting.h"

#include <cstring>

#include "core/floats.h"
#include "core/signals.h"
#include "core/terminal.h"
#include "recipe/changes.h"

namespace tutti {

Sitting::Sitting(Job& job, DeviceChoice& devices, const Table& recipe, Experiment& experiment,
                 const Path& folder, bool resume)
    : job_(job), experiment_(experiment), files_(folder), resume_(resume) {
  // A folder in use is refused before the slow part, and a new one made only after it.
  if (exists(folder)) lock_folder();
  std::vector<Placement> placements = devices.open_replicas(experiment.options(), job);
  FileIndex index = FileIndex::cached();
  const Survey survey = survey_in_turn(index);
  task_ = experiment.make_task();
  const Trainer& trainer = trainer_.emplace(*task_, experiment.options(), std::move(placements));
  notice(fmt::format("model: {}; {}, with {} in an epoch",
                     counted(trainer.parameters().count(), "parameter"),
                     counted(trainer.length().steps, "step"), trainer.length().steps_per_epoch));
  data_ = agree_on_data(survey.files, index);
  run_ = agree_on_run(devices, recipe);
  run_.skipped_files = std::ssize(survey.skipped);
  if (resume && lock_) from_ = find_resumption(files(), run_, data_, experiment);
  share_resumption();
  if (has_work()) trainer_->prepare(from_.checkpoint.has_value());
  // Nothing is written until every process has come this far.
  job.gather("");
}

void Sitting::lock_folder() {
  if (!job_.leads()) return;
  lock_ = std::make_shared<FolderLock>(files_.folder);
  if (!resume_) files_.check_unused();
}

// The other processes need not read files that the leader has read under the same stamp.
Survey Sitting::survey_in_turn(FileIndex& index) {
  if (job_.processes() == nullptr) return usable_data(experiment_, index);
  if (job_.leads()) {
    Survey survey = usable_data(experiment_, index);
    job_.share(index.bytes());
    return survey;
  }
  index.add(job_.share(""));
  return usable_data(experiment_, index);
}

DataManifest Sitting::agree_on_data(const std::vector<DataFile>& files, const FileIndex& index) {
  DataManifest data;
  if (job_.leads()) {
    data = DataManifest(files, DataManifest::from_text(text_if_any(files_.data)), index);
  }
  if (job_.processes() == nullptr) return data;
  const std::string fingerprint = job_.share(data.fingerprint());
  const DataManifest leaders = DataManifest::from_text(job_.share(data.text()));
  if (job_.leads()) return data;
  data = DataManifest(files, leaders, index);
  if (data.fingerprint() != fingerprint) {
    throw InputError("its data differs from that of replica 0: {}", data.changes_since(leaders));
  }
  return data;
}

RunDescription Sitting::agree_on_run(DeviceChoice& devices, const Table& recipe) {
  RunDescription run{
      .recipe = recipe.to_toml(),
      .model_recipe = experiment_.model_recipe(),
      .data_fingerprint = data_.fingerprint(),
      .steps = trainer_->length().steps,
      .machine = devices.agree_on_machine(trainer_->placements(), job_, trainer_->algorithms())};
  for (const Placement& placement : trainer_->placements()) {
    const Device& device = *placement.device;
    for (std::string& each : job_.gather(device.name() + ": " + device.model())) {
      run.devices.push_back(std::move(each));
    }
  }
  const auto changes = changes_between(job_.share(run.recipe), run.recipe, {});
  if (!changes.empty()) {
    throw InputError("its recipe differs from that of replica 0, where {}", changes.front());
  }
  return run;
}

// So only the leader needs to see the run folder.
void Sitting::share_resumption() {
  if (job_.processes() == nullptr) return;
  const std::string state = job_.share(from_.finished     ? "finished"
                                       : from_.checkpoint ? state_text(from_.checkpoint->state)
                                                          : "");
  from_.earlier_end = std::stoll(job_.share(std::to_string(from_.earlier_end)));
  from_.finished = state == "finished";
  if (from_.finished || state.empty()) return;
  Checkpoint& checkpoint = from_.checkpoint ? *from_.checkpoint : from_.checkpoint.emplace();
  checkpoint.state = state_from_text(state);
  for (std::vector<float>* values :
       {&checkpoint.weights, &checkpoint.optimizer, &checkpoint.average}) {
    const std::string bytes = job_.share(std::string(bytes_in(*values)));
    values->resize(bytes.size() / sizeof(float));
    std::ranges::copy(bytes, reinterpret_cast<char*>(values->data()));
  }
}

Outcome Sitting::train(Course course) {
  course.resume = from_.checkpoint ? &*from_.checkpoint : nullptr;
  course.earlier_end = from_.earlier_end;
  defer_signals();
  if (!job_.leads()) {
    Observer nobody;
    return trainer_->train(job_, nobody, course);
  }
  if (!lock_) {
    // Another run may have come and gone meanwhile.
    resume_ = false;
    lock_folder();
  }
  const auto folder = std::make_shared<RunFolder>(lock_, run_, data_, experiment_, from_);
  job_.on_failure([folder](const Failure& why) { folder->mark_failed(why); });
  Outcome outcome = trainer_->train(job_, *folder, course);
  folder->mark_ended(outcome, task_->validation(), *trainer_->placements().front().device);
  job_.on_failure({});
  return outcome;
}

}  // namespace tutti
