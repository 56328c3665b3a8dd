#include "engine/training_loop.h"

#include <algorithm>
#include <cmath>

#include "core/floats.h"
#include "core/terminal.h"
#include "engine/distributed/job.h"
#include "engine/guards/forensics.h"
#include "engine/step/gradient_scale.h"

namespace tutti::engine {
namespace {

constexpr Index kCompareEvery = 100;

void append(Metrics& to, const std::string& prefix, const Metrics& metrics) {
  for (const Metric& metric : metrics) to.push_back({prefix + metric.name, metric.value});
}

}  // namespace

TrainingLoop::TrainingLoop(const RunContext& run, const Placement& placement,
                           const std::vector<std::string>& names, Observer* observer)
    : run_(run), observer_(observer), replica_(run, placement, names) {}

Outcome TrainingLoop::train(std::shared_ptr<const std::vector<float>> initial_weights) {
  if (const Checkpoint* resume = run_.controls.resume) {
    state_ = resume->state;
    saved_step_ = state_.step;
    if (observer_ != nullptr) best_ = resume->best;
    replica_.start(resume->weights, resume->optimizer, resume->average);
  } else {
    replica_.start(*std::exchange(initial_weights, nullptr));
  }
  state_.phases.resize(run_.options.phases.size());
  now_at_step(state_.step);
  // To the end, or a time limit shorter than one validation would never let the run get further.
  if (!state_.closed) close_step([] { return false; });
  const bool paused = !is_over() && take_steps();
  replica_.collectives().barrier("the barrier after the last save");
  replica_.collectives().disconnect();
  return {paused, state_};
}

bool TrainingLoop::is_over() const {
  return state_.closed && (state_.step == run_.batching.length().steps || !state_.stopped.empty());
}

bool TrainingLoop::is_due(const recipe::Interval& interval) const {
  const optim::RunLength& length = run_.batching.length();
  return state_.step == length.steps || state_.step == run_.controls.earlier_end ||
         state_.step % interval.steps(length.steps_per_epoch) == 0;
}

bool TrainingLoop::take_steps() {
  const Index last = std::min(run_.batching.length().steps, run_.controls.stop_after);
  if (state_.step >= last) return true;
  Feeder feeder(run_, replica_.shards().own(), {state_.step + 1, last - state_.step}, run_.loaders);
  LoadedStep next = feeder.next();
  replica_.feed(run_.batching.batch(state_.step + 1), next.inputs);
  for (;;) {
    const Index step = state_.step + 1;
    const Batch batch = run_.batching.batch(step);
    LoadedStep current = std::exchange(next, {});
    const auto feed_next = [&] {
      if (step < last) replica_.feed(run_.batching.batch(step + 1), next.inputs);
    };
    now_at_step(step);
    now_doing("computing");
    queue_step(batch, current, state_.gradient_shift);
    if (step < last) next = feeder.next();
    feed_next();
    StepResult result = replica_.judge(batch);
    if (result.requests.give_up) give_up(current.failure);
    if (rescale(batch, current, result)) feed_next();

    state_.step = step;
    state_.closed = false;
    if (result.refusal.empty()) {
      accept(result);
    } else {
      refuse(current.inputs, result);
      feed_next();
    }
    current = {};
    const bool pause = after_step(result.requests);
    if (pause || is_over()) return pause;
  }
}

void TrainingLoop::queue_step(const Batch& batch, const LoadedStep& loaded, Index shift) {
  replica_.shift_gradient(shift);
  replica_.queue_step(batch, loaded.inputs, run_.controls.checked(state_.step + 1), [&] {
    return Requests{.pause = run_.controls.pause(),
                    .checkpoint = since_saved_.seconds() >= run_.options.checkpoint_seconds,
                    .give_up = loaded.failure != nullptr};
  });
}

bool TrainingLoop::rescale(const Batch& batch, const LoadedStep& loaded, StepResult& result) {
  constexpr Index kBitsWorthARepeat = 8;
  Index shift = state_.gradient_shift;
  bool repeated = false;
  const auto repeat = [&](Index with) {
    replica_.discard();
    replica_.feed(batch, loaded.inputs);
    queue_step(batch, loaded, shift = with);
    result = replica_.judge(batch);
    repeated = true;
  };
  // Only without a shift does an overflow say that the step is at fault.
  if (!result.refusal.empty() && shift > 0) repeat(0);
  if (!result.refusal.empty()) return repeated;
  state_.gradient_shift =
      fitting_gradient_shift(run_.options, std::ranges::max(result.gradient_norms));
  if (const Index sound = shift; state_.gradient_shift >= sound + kBitsWorthARepeat) {
    repeat(state_.gradient_shift);
    if (!result.refusal.empty()) repeat(sound);
  }
  return repeated;
}

bool TrainingLoop::after_step(const Requests& requests) {
  const bool last = state_.step == run_.batching.length().steps;
  if (state_.step % kCompareEvery == 0) replica_.compare_with_others();
  if (run_.controls.traces && observer_ != nullptr)
    observer_->trace(state_.step, replica_.weights());
  // The last step validates out of turn. Saved before that, the run can later be made longer, and
  // still equal one that was that long from the start.
  // The first validation may be the end of the process, and no model file is to be without a
  // checkpoint.
  if (last || (saved_step_ == 0 && is_due(run_.options.validate_every))) save_checkpoint(!last);
  close_step([&] { return requests.pause || run_.controls.pause(); });
  if (last) return !state_.closed;

  const bool pause = requests.pause || !state_.closed || state_.step == run_.controls.stop_after;
  const auto& every = run_.options.checkpoint_every;
  // Checkpoints of a run that is diverging would push out the sound ones.
  const bool due =
      (requests.checkpoint || (every && is_due(*every))) && state_.refused_in_a_row == 0;
  if (pause || due || is_over()) save_checkpoint();
  return pause && !is_over();
}

void TrainingLoop::accept(const StepResult& result) {
  Metrics metrics = run_.task.describe(result.terms, phases());
  std::vector<PhaseUpdate> updates;
  for (int i = 0; i < phases(); ++i) {
    const Phase& phase = run_.options.phases[i];
    const double norm = result.gradient_norms[i];
    updates.push_back({phase.optimizer.clip_factor(norm), lr(i), ++state_.phases[i].updates});
    metrics.push_back({phase.key("gradient_norm"), norm});
  }
  replica_.update(run_.batching.batch(state_.step), std::move(updates));
  state_.refused_in_a_row = 0;
  if (observer_ != nullptr)
    observer_->step_accepted(state_.step, value_of(metrics, "loss").value());
  for (std::size_t i = 0; i < state_.window.size(); ++i) {
    metrics[i].value = state_.window[i].value.value() + metrics[i].value.value();
  }
  state_.window = std::move(metrics);
  state_.window_counts.resize(result.counts.size());
  std::ranges::transform(state_.window_counts, result.counts, state_.window_counts.begin(),
                         std::plus());
  ++state_.window_steps;
}

void TrainingLoop::refuse(const StepInputs& inputs, const StepResult& result) {
  ++state_.refused;
  ++state_.refused_in_a_row;
  const std::string account = explain_refusal(run_, replica_, state_, inputs, result);
  // A short run must not pass for a success just because it ended before the limit.
  if (state_.refused_in_a_row >= run_.options.max_refused_steps ||
      state_.refused == run_.batching.length().steps) {
    throw Divergence("step {}: {} in a row refused (train.max_refused_steps): {}", state_.step,
                     counted(state_.refused_in_a_row, "step"), account);
  }
  if (observer_ != nullptr) observer_->step_refused(state_.step, account);
}

void TrainingLoop::give_up(const std::exception_ptr& failure) {
  replica_.discard();
  if (saved_step_ < state_.step) save_checkpoint();
  replica_.collectives().barrier("the barrier after a failure");
  now_doing(state_.closed ? "loading data" : "validating");
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const InputError& error) {
    if (state_.step == 0 || !run_.controls.saves) throw;
    throw InputError(
        "{}\nStep {} is saved. If the file can be put back as it was, --resume goes on. If not, "
        "`tutti check` lists all bad files, and model.weights starts a new run from "
        "last.safetensors",
        error.what(), state_.step);
  } catch (const std::exception& error) {
    if (state_.step == 0 || !run_.controls.saves) throw;
    throw Error("{}\nStep {} is saved; put that right, and go on with --resume",
                failure_of(error).message, state_.step);
  }
  // The replica that knows the cause never comes, and its failure ends this wait.
  for (;;) replica_.collectives().barrier("the barrier after a failure");
}

void TrainingLoop::close_step(const std::function<bool()>& interrupted) {
  const bool milestone = is_due(run_.options.validate_every);
  const Validation* validation = milestone ? run_.task.validation() : nullptr;
  const auto [scores, failed, failure] =
      validation != nullptr ? replica_.validate(*validation, run_.loaders, interrupted)
                            : Replica::Measured{std::vector<double>()};
  if (failed) give_up(failure);
  state_.closed = scores.has_value();
  // A new phase brings new metrics, so no row spans its start.
  const bool logs =
      is_due(run_.options.log_every) || run_.batching.batch(state_.step + 1).phases > phases();
  if (!scores || (!milestone && !logs)) return;

  const Metrics validated = validation != nullptr ? validation->summarise(*scores) : Metrics{};
  LogRow row{state_.step, run_.batching.batch(state_.step).epoch, {}, validation != nullptr};
  append(row.metrics, "train.", take_training_means());
  append(row.metrics, "valid.", validated);
  if (observer_ != nullptr) observer_->log(row);
  if (!milestone) return;

  const bool best = validation != nullptr && weigh(validated);
  if (run_.controls.saves) {
    const std::vector<float> weights = sound_weights();
    save_models(run_.options.ema_decay && observer_ != nullptr ? replica_.average() : weights,
                best);
  }
  if (observer_ != nullptr && validation != nullptr) {
    observer_->validated(state_.step, *scores, replica_.evaluator(), best);
  }
  if (is_over() && !std::isfinite(value_of(validated, "loss").value_or(0))) {
    throw Divergence("step {}: the validation loss is not finite; lower optimizer.lr", state_.step);
  }
}

Metrics TrainingLoop::take_training_means() {
  const auto steps = static_cast<double>(std::exchange(state_.window_steps, 0));
  Metrics means = std::exchange(state_.window, {});
  for (Metric& metric : means) metric.value = metric.value.value() / steps;
  if (means.empty()) means.push_back({"loss"});
  if (steps > 0)
    append(means, "", run_.task.describe_counts(std::exchange(state_.window_counts, {})));
  for (int i = 0; i < phases(); ++i) means.push_back({run_.options.phases[i].key("lr"), lr(i)});
  means.push_back({"refused_steps", static_cast<double>(state_.refused)});
  return means;
}

bool TrainingLoop::weigh(const Metrics& validated) {
  const TrainOptions& options = run_.options;
  const std::optional<double> value = value_of(validated, options.monitor.metric);
  std::optional<double> score;
  if (value && std::isfinite(*value)) score = options.monitor.score(*value);
  // A new phase changes what the model aims at. By the old measures, it might never be best again.
  if (!options.monitor.external && state_.best_score &&
      state_.best_step < options.phases[phases() - 1].first_step) {
    state_.best_score.reset();
    state_.early_stop = {};
    for (PhaseState& phase : state_.phases) phase.plateau.patience = {};
  }
  for (int i = 0; i < phases(); ++i)
    options.phases[i].schedule.note(state_.phases[i].plateau, score);
  if (options.early_stop) {
    state_.stopped = options.early_stop->judge(state_.early_stop, score, options.monitor,
                                               state_.step, run_.batching.length());
  }
  // While the value is undefined, the latest model is the best that is known.
  if (value ? score <= state_.best_score : state_.best_score.has_value()) return false;
  state_.best_score = score;
  state_.best_step = state_.step;
  return true;
}

double TrainingLoop::lr(int phase) const {
  const Phase& own = run_.options.phases[phase];
  optim::RunLength length = run_.batching.length();
  length.steps -= own.first_step - 1;
  return own.schedule.lr(state_.step - own.first_step + 1, length, state_.phases[phase].plateau);
}

std::vector<float> TrainingLoop::sound_weights() {
  replica_.compare_with_others();
  if (observer_ == nullptr) return {};
  now_doing("saving");
  std::vector<float> weights = replica_.weights();
  if (!all_finite(weights)) {
    throw Divergence(
        "step {}: training has diverged: the weights are no longer finite; lower optimizer.lr",
        state_.step);
  }
  return weights;
}

void TrainingLoop::save_models(std::span<const float> weights, bool best) {
  // Without validation, the latest model is the best that is known.
  const bool unjudged = run_.task.validation() == nullptr;
  if (unjudged) state_.best_step = state_.step;
  if (observer_ == nullptr) return;
  weights = weights.first(run_.plans.parameters().range_of(0).count);
  observer_->save(Snapshot::Last, state_.step, weights);
  if (best || unjudged) observer_->save(Snapshot::Best, state_.step, weights);
  if (best) best_.assign(weights.begin(), weights.end());
}

void TrainingLoop::save_checkpoint(bool provisional) {
  if (!run_.controls.saves) return;
  Checkpoint checkpoint{.provisional = provisional};
  checkpoint.weights = sound_weights();
  if (run_.task.validation() == nullptr) state_.best_step = state_.step;
  if (observer_ != nullptr) {
    checkpoint.state = state_;
    checkpoint.optimizer = replica_.optimizer_state();
    checkpoint.average = replica_.average();
    checkpoint.best = best_;
    observer_->checkpoint(checkpoint);
  }
  save_models(checkpoint.model(), false);
  // So that no replica's clock starts before the save has ended.
  replica_.collectives().barrier("the barrier after a checkpoint");
  saved_step_ = state_.step;
  if (!provisional) since_saved_ = {};
}

}  // namespace tutti::engine
