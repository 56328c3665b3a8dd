#include "run/run_folder.h"

#include "core/error.h"
#include "core/terminal.h"
#include "weights/model_file.h"

namespace tutti::run {

RunFolder::RunFolder(std::shared_ptr<const FolderLock> lock, RunDescription run,
                     const data::DataManifest& data, const tasks::Experiment& experiment,
                     const Resumption& from, MakeReporter make_reporter)
    : lock_(std::move(lock)),
      files_(lock_->pinned()),
      run_(std::move(run)),
      parameters_(experiment.parameters()),
      trained_(experiment.trained_parameters()),
      keep_(experiment.options().keep_checkpoints),
      checkpoints_(files_.folder),
      reporter_(make_reporter(*lock_, parameters_, run_.steps)),
      scoring_(experiment.scoring()),
      progress_(from.checkpoint ? from.checkpoint->state.step : 0, run_.steps),
      earlier_seconds_(from.seconds),
      last_row_step_(from.checkpoint ? from.checkpoint->state.step : 0),
      last_row_seconds_(from.seconds) {
  writing([&] {
    remove_partial_files(files_.folder);
    if (from.finished_at > 0) keep_finished_models(from.finished_at);
    // First, since it is what marks the folder as a run's.
    write_status(status("running", Json::object()));
    write_file(files_.recipe, run_.recipe);
    write_file(files_.data, data.text());
    const engine::Checkpoint start;
    rewind(from.checkpoint ? *from.checkpoint : start);
    metrics_.open(files_.metrics, std::ios::app);
  });
}

void RunFolder::writing(const std::function<void()>& work) const {
  lock_->check();
  try {
    work();
  } catch (const std::runtime_error& error) {
    lock_->check();
    throw Error("{}", lock_->readable(error.what()));
  }
}

void RunFolder::keep_finished_models(Index step) const {
  for (const Path* model : {&files_.last, &files_.best}) {
    const Path copy =
        files_.folder / fmt::format("{}-at-{}.safetensors", model->stem().string(), step);
    if (!exists(*model) || exists(copy)) continue;
    write_file(copy, text_if_any(*model));
    notice(lock_->readable(fmt::format("the finished run's {} is kept as {}",
                                       model->filename().string(), copy.string())));
  }
}

void RunFolder::rewind(const engine::Checkpoint& checkpoint) {
  const engine::RunState& state = checkpoint.state;
  checkpoints_.rewind_to(state.step);
  const Index logged = state.step - (state.closed ? 0 : 1);
  std::string log;
  files_.for_each_row([&](const Json& row) {
    if (row["step"] <= logged) log += to_text(row, -1);
  });
  write_file(files_.metrics, log);
  reporter_->rewind_to(logged);

  if (state.best_step > 0) {
    save(engine::Snapshot::Best, state.best_step,
         checkpoint.best.empty() ? checkpoint.model() : checkpoint.best);
  } else {
    remove(files_.best);
  }
  if (state.step > 0) {
    save(engine::Snapshot::Last, state.step, checkpoint.model());
  } else {
    remove(files_.last);
  }
}

void RunFolder::step_accepted(Index step, double loss) {
  lock_->check();
  progress_.step_done(step, loss);
  reporter_->now_and_then([&] { return status("running", {{"step", step}}); });
}

void RunFolder::step_refused(Index step, const std::string& reason) {
  warn(fmt::format("step {} is refused, and the weights are unchanged: {}", step, reason));
}

void RunFolder::log(const engine::LogRow& row) {
  const double now = seconds();
  Json json = with_metrics({{"step", row.step}, {"epoch", row.epoch}}, row.metrics);
  json["time.seconds"] = now;
  json["time.steps_per_second"] =
      static_cast<double>(row.step - last_row_step_) / (now - last_row_seconds_);
  writing([&] {
    if ((metrics_ << to_text(json, -1)).flush()) return;
    throw Error("cannot write {}: {}", files_.metrics.string(), last_system_error());
  });
  last_row_step_ = row.step;
  last_row_seconds_ = now;
  progress_.log(row);
  reporter_->log(json);
}

void RunFolder::validated(Index step, std::span<const double> scores, Evaluator& evaluator,
                          bool best) {
  reporter_->validated(step, *scoring_, scores, evaluator, best);
}

void RunFolder::save(engine::Snapshot snapshot, Index step, std::span<const float> weights) {
  writing([&] {
    weights::write_model_file(snapshot == engine::Snapshot::Best ? files_.best : files_.last,
                              run_.model_recipe, parameters_, weights);
  });
  if (snapshot == engine::Snapshot::Best) best_step_ = step;
}

void RunFolder::checkpoint(const engine::Checkpoint& checkpoint) {
  writing([&] {
    // After a power cut, the log must reach at least as far as the checkpoint.
    sync_to_disk(files_.metrics);
    try {
      write_checkpoint(checkpoints_.path_of(checkpoint.state.step), checkpoint, run_, trained_,
                       seconds());
    } catch (const Error& error) {
      throw Error("{}. Earlier checkpoints are whole; put that right, and go on with --resume",
                  error.what());
    }
    const Index step = checkpoint.state.step;
    if (provisional_ > 0 && provisional_ < step) remove(checkpoints_.path_of(provisional_));
    provisional_ = checkpoint.provisional ? step : 0;
    if (keep_) checkpoints_.keep_newest(*keep_);
  });
}

void RunFolder::mark_ended(const engine::Outcome& outcome, Device& device) {
  clear_line();
  Json more{{"step", outcome.state.step}};
  if (!outcome.state.stopped.empty()) more["stopped_early"] = outcome.state.stopped;
  const Json json = status(outcome.paused ? "paused" : "finished", more);
  if (scoring_ != nullptr) reporter_->show_best(outcome, *scoring_, device);
  reporter_->write_report(json);
  // Last, since no resume would make up for what a finished run lacks.
  write_status(json);
}

void RunFolder::mark_failed(const Failure& failure) const {
  if (!lock_->is_held()) return;
  const Json json = status("failed", {{"error", failure.message}, {"diverged", failure.diverged}});
  try {
    write_status(json);
  } catch (const std::exception& error) {
    warn(error.what());
  }
  reporter_->write_report(json);
}

Json RunFolder::status(const char* state, const Json& more) const {
  Json json{{"format_version", kRunFormatVersion}, {"status", state},
            {"build", run_.machine.build},         {"devices", run_.devices},
            {"libraries", run_.machine.libraries}, {"data_fingerprint", run_.data_fingerprint},
            {"skipped_files", run_.skipped_files}, {"steps", run_.steps}};
  if (best_step_ > 0) json["best_step"] = best_step_.load();
  json.update(more);
  return json;
}

void RunFolder::write_status(const Json& json) const {
  writing([&] { write_file(files_.status, to_text(json, 2)); });
}

}  // namespace tutti::run
