#include "report/showcase.h"

#include "core/error.h"
#include "core/heartbeat.h"
#include "core/terminal.h"
#include "engine/measure_all.h"
#include "models/state_dict.h"
#include "report/report_page.h"
#include "report/sample_folder.h"

namespace tutti {
namespace {

/// TensorBoard keeps ten images or sounds of a tag, unless it is told otherwise.
constexpr Index kMediaStretches = 9;
/// A scheduler that has asked for a pause will not wait long.
constexpr double kPauseSeconds = 5;

/// Empty if that would take more than `seconds`.
std::vector<double> measure_again(const Scoring& scoring, Evaluator& evaluator, double seconds) {
  const Stopwatch watch;
  std::vector<double> table(scoring.total_slots());
  const auto too_late = [&] { return watch.seconds() > seconds; };
  return measure_share(scoring, {}, evaluator, too_late, table) ? table : std::vector<double>();
}

}  // namespace

void Showcase::Allowance::spend(const std::function<void()>& work) {
  constexpr double kShare = 0.01;
  const Stopwatch cost;
  work();
  due_at_ = watch_.seconds() + std::max(least_gap_, cost.seconds() / kShare);
}

void Showcase::rewind_to(Index step) {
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

void Showcase::log(const Json& row) {
  add_event([&](EventFolder& events) { events.add(row); });
}

void Showcase::validated(Index step, const Scoring& scoring, std::span<const double> table,
                         Evaluator& evaluator, bool best) {
  if (best) best_table_.assign(table.begin(), table.end());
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
      const Gallery gallery = make_gallery(step, scoring, table, evaluator);
      if (media) add_event([&](EventFolder& events) { events.add(gallery); });
      if (best) keep_samples(gallery);
    });
  });
}

void Showcase::now_and_then(const std::function<Json()>& status) {
  if (!reports_.is_due()) return;
  now_doing("writing the report");
  reports_.spend([&] { write_report(status()); });
}

void Showcase::show_best(const Outcome& outcome, const Scoring& scoring, Device& device) {
  const Index step = outcome.state.best_step;
  if (step == 0 || step == samples_step_) return;
  now_doing("writing samples");
  attempt(kSamples, [&] {
    device.enter();
    const Buffer weights = upload(device, *device.make_stream(),
                                  read_tensors(SafetensorsReader(files_.best), parameters_, ""));
    Evaluator evaluator(device, weights.as<float>());
    if (best_table_.empty()) {
      best_table_ = measure_again(scoring, evaluator, outcome.paused ? kPauseSeconds : INFINITY);
    }
    if (!best_table_.empty()) keep_samples(make_gallery(step, scoring, best_table_, evaluator));
  });
}

void Showcase::write_report(const Json& status) const {
  attempt(kReport, [&] { write_file(files_.report, report_page(files_, status)); });
}

bool Showcase::attempt(Part part, const std::function<void()>& work) const {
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

void Showcase::add_event(const std::function<void(EventFolder&)>& add) {
  if (events_ && !attempt(kEvents, [&] { add(*events_); })) events_.reset();
}

void Showcase::keep_samples(const Gallery& gallery) {
  write_samples(files_.samples, gallery);
  samples_step_ = gallery.step;
}

}  // namespace tutti
