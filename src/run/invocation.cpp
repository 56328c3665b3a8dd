#include "run/invocation.h"

#include <cstring>

#include "core/floats.h"
#include "core/signals.h"
#include "core/terminal.h"
#include "recipe/changes.h"

namespace tutti::run {

Invocation::Invocation(engine::Job& job, DeviceChoice& devices, const recipe::Table& recipe,
                       tasks::Experiment& experiment, const Path& folder, bool resume)
    : job_(job), experiment_(experiment), files_(folder), resume_(resume) {
  // A folder in use is refused before the slow part, and a new one made only after it.
  if (exists(folder)) lock_folder();
  std::vector<Placement> placements = devices.open_replicas(experiment.options(), job);
  data::FileIndex index = data::FileIndex::cached();
  const tasks::Survey survey = survey_in_turn(index);
  task_ = experiment.make_task();
  const engine::Trainer& trainer =
      trainer_.emplace(*task_, experiment.options(), std::move(placements));
  std::string sizes = counted(experiment.parameters().count(), "parameter");
  for (int phase = 1; phase < trainer.parameters().phases(); ++phase) {
    sizes += fmt::format(", and {} in the {}", trainer.parameters().of_phase(phase).count(),
                         experiment.options().phases[phase].name);
  }
  notice(fmt::format("model: {}; {}, with {} in an epoch", sizes,
                     counted(trainer.length().steps, "step"), trainer.length().steps_per_epoch));
  data_ = agree_on_data(survey.files, index);
  run_ = agree_on_run(devices, recipe);
  run_.skipped_files = std::ssize(survey.skipped);
  if (resume && lock_) from_ = find_resumption(files(), run_, data_, experiment);
  share_resumption();
  if (has_work()) trainer_->prepare(from_.checkpoint.has_value());
  // Nothing is written until every process has come this far.
  job.all_gather("");
}

void Invocation::lock_folder() {
  if (!job_.leads()) return;
  lock_ = std::make_shared<FolderLock>(files_.folder);
  if (!resume_) files_.check_unused();
}

// The other processes need not read files that the leader has read under the same stamp.
tasks::Survey Invocation::survey_in_turn(data::FileIndex& index) {
  if (job_.processes() == nullptr) return tasks::usable_data(experiment_, index);
  if (job_.leads()) {
    tasks::Survey survey = tasks::usable_data(experiment_, index);
    job_.share(index.bytes());
    return survey;
  }
  index.add(job_.share(""));
  return tasks::usable_data(experiment_, index);
}

data::DataManifest Invocation::agree_on_data(const std::vector<data::DataFile>& files,
                                             const data::FileIndex& index) {
  data::DataManifest data;
  if (job_.leads()) {
    data =
        data::DataManifest(files, data::DataManifest::from_text(text_if_any(files_.data)), index);
  }
  if (job_.processes() == nullptr) return data;
  const std::string fingerprint = job_.share(data.fingerprint());
  const data::DataManifest leaders = data::DataManifest::from_text(job_.share(data.text()));
  if (job_.leads()) return data;
  data = data::DataManifest(files, leaders, index);
  if (data.fingerprint() != fingerprint) {
    throw InputError("its data differs from that of replica 0: {}", data.changes_since(leaders));
  }
  return data;
}

RunDescription Invocation::agree_on_run(DeviceChoice& devices, const recipe::Table& recipe) {
  RunDescription run{
      .recipe = recipe.to_toml(),
      .model_recipe = experiment_.model_recipe(),
      .data_fingerprint = data_.fingerprint(),
      .steps = trainer_->length().steps,
      .machine = devices.agree_on_machine(trainer_->placements(), job_, trainer_->algorithms())};
  for (const Placement& placement : trainer_->placements()) {
    const Device& device = *placement.device;
    for (std::string& each : job_.all_gather(device.name() + ": " + device.model())) {
      run.devices.push_back(std::move(each));
    }
  }
  const auto changes = recipe::changes_between(job_.share(run.recipe), run.recipe, {});
  if (!changes.empty()) {
    throw InputError("its recipe differs from that of replica 0, where {}", changes.front());
  }
  return run;
}

// So only the leader needs to see the run folder.
void Invocation::share_resumption() {
  if (job_.processes() == nullptr) return;
  const std::string state = job_.share(from_.finished     ? "finished"
                                       : from_.checkpoint ? state_text(from_.checkpoint->state)
                                                          : "");
  from_.earlier_end = std::stoll(job_.share(std::to_string(from_.earlier_end)));
  from_.finished = state == "finished";
  if (from_.finished || state.empty()) return;
  engine::Checkpoint& checkpoint =
      from_.checkpoint ? *from_.checkpoint : from_.checkpoint.emplace();
  checkpoint.state = state_from_text(state);
  for (std::vector<float>* values :
       {&checkpoint.weights, &checkpoint.optimizer, &checkpoint.average}) {
    const std::string bytes = job_.share(std::string(bytes_in(*values)));
    values->resize(bytes.size() / sizeof(float));
    std::ranges::copy(bytes, reinterpret_cast<char*>(values->data()));
  }
}

engine::Outcome Invocation::train(engine::RunControls controls, MakeReporter make_reporter) {
  controls.resume = from_.checkpoint ? &*from_.checkpoint : nullptr;
  controls.earlier_end = from_.earlier_end;
  defer_signals();
  if (!job_.leads()) {
    engine::Observer nobody;
    return trainer_->train(job_, nobody, controls);
  }
  if (!lock_) {
    // Another run may have come and gone meanwhile.
    resume_ = false;
    lock_folder();
  }
  const auto folder =
      std::make_shared<RunFolder>(lock_, run_, data_, experiment_, from_, make_reporter);
  job_.on_failure([folder](const Failure& why) { folder->mark_failed(why); });
  engine::Outcome outcome = trainer_->train(job_, *folder, controls);
  folder->mark_ended(outcome, *trainer_->placements().front().device);
  job_.on_failure({});
  return outcome;
}

}  // namespace tutti::run
