#include "report/live_report.h"

#include "core/error.h"
#include "core/heartbeat.h"
#include "core/terminal.h"
#include "engine/measure_all.h"
#include "report/html/report_page.h"
#include "report/samples/sample_folder.h"
#include "weights/state_dict.h"

namespace tutti::report {
namespace {

/// TensorBoard keeps ten images or sounds of a tag, unless it is told otherwise.
constexpr Index kMediaStretches = 9;
/// A scheduler that has asked for a pause will not wait long.
constexpr double kPauseSeconds = 5;

/// Empty if that would take more than `seconds`.
std::vector<double> measure_again(const evaluate::Scoring& scoring, Evaluator& evaluator,
                                  double seconds) {
  const Stopwatch watch;
  std::vector<double> scores(scoring.total_slots());
  const auto too_late = [&] { return watch.seconds() > seconds; };
  return engine::measure_share(scoring, {}, evaluator, too_late, scores) ? scores
                                                                         : std::vector<double>();
}

}  // namespace

void LiveReport::Allowance::spend(const std::function<void()>& work) {
  constexpr double kShare = 0.01;
  const Stopwatch cost;
  work();
  due_at_ = watch_.seconds() + std::max(least_gap_, cost.seconds() / kShare);
}

void LiveReport::rewind_to(Index step) {
  attempt(kReport, [&] { remove(files_.report); });
  attempt(kSamples, [&] {
    remove_partial_files(files_.samples);
    const std::optional<Gallery> gallery = read_samples(files_.samples);
    if (gallery && gallery->step <= step) {
      samples_step_ = gallery->step;
    } else {
      remove_samples(files_.samples);
    }
  });
  attempt(kEvents, [&] { events_.emplace(files_, step); });
}

void LiveReport::log(const Json& row) {
  add_event([&](EventFolder& events) { events.add(row); });
}

void LiveReport::validated(Index step, const evaluate::Scoring& scoring,
                           std::span<const double> scores, Evaluator& evaluator, bool best) {
  if (best) best_scores_.assign(scores.begin(), scores.end());
  // The first validation and the last are always shown. So is one in each stretch between them, if
  // there is time.
  const Index shown = events_ ? events_->media_step() : steps_;
  const bool media =
      shown == 0 || step * kMediaStretches / steps_ > shown * kMediaStretches / steps_;
  if (!media && !best) return;
  if (shown > 0 && step < steps_ && !galleries_.is_due()) return;
  now_doing("writing samples");
  galleries_.spend([&] {
    attempt(kSamples, [&] {
      const Gallery gallery = make_gallery(step, scoring, scores, evaluator);
      if (media) add_event([&](EventFolder& events) { events.add(gallery); });
      if (best) keep_samples(gallery);
    });
  });
}

void LiveReport::now_and_then(const std::function<Json()>& status) {
  if (!reports_.is_due()) return;
  now_doing("writing the report");
  reports_.spend([&] { write_report(status()); });
}

void LiveReport::show_best(const engine::Outcome& outcome, const evaluate::Scoring& scoring,
                           Device& device) {
  const Index step = outcome.state.best_step;
  if (step == 0 || step == samples_step_) return;
  now_doing("writing samples");
  attempt(kSamples, [&] {
    device.enter();
    const Buffer weights =
        upload(device, *device.make_stream(),
               weights::read_tensors(weights::SafetensorsReader(files_.best), parameters_, ""));
    Evaluator evaluator(device, weights.as<float>());
    if (best_scores_.empty()) {
      best_scores_ = measure_again(scoring, evaluator, outcome.paused ? kPauseSeconds : INFINITY);
    }
    if (!best_scores_.empty()) keep_samples(make_gallery(step, scoring, best_scores_, evaluator));
  });
}

void LiveReport::write_report(const Json& status) const {
  attempt(kReport, [&] { write_file(files_.report, report_page(files_, status)); });
}

bool LiveReport::attempt(Part part, const std::function<void()>& work) const {
  if (!lock_.is_held()) return false;
  try {
    work();
    return true;
  } catch (const std::exception& error) {
    const std::array paths{&files_.samples, &files_.tensorboard, &files_.report};
    if (!warned_[part].exchange(true)) {
      warn(lock_.readable(fmt::format("{} is not up to date, which does the run no harm: {}",
                                      paths[part]->string(), error.what())));
    }
    return false;
  }
}

void LiveReport::add_event(const std::function<void(EventFolder&)>& add) {
  if (events_ && !attempt(kEvents, [&] { add(*events_); })) events_.reset();
}

void LiveReport::keep_samples(const Gallery& gallery) {
  write_samples(files_.samples, gallery);
  samples_step_ = gallery.step;
}

std::unique_ptr<run::Reporter> make_live_report(const run::FolderLock& folder,
                                                const ParameterLayout& parameters, Index steps) {
  return std::make_unique<LiveReport>(folder, parameters, steps);
}

}  // namespace tutti::report
