#include "cli/audio_evaluation.h"

#include <fmt/ranges.h>

#include <set>

#include "cli/cleaning_flags.h"
#include "cli/saved_audio.h"
#include "core/floats.h"
#include "core/terminal.h"
#include "data/audio_writer.h"
#include "engine/share_out.h"
#include "metrics/audio_scores.h"
#include "report/file_progress.h"
#include "tasks/experiment.h"

namespace tutti {
namespace {

std::vector<ExternalScorer> read_scorers(const std::vector<std::string>& arguments,
                                         const LossSet& losses) {
  std::set<std::string> taken(kEvaluationKeys.begin(), kEvaluationKeys.end());
  for (const Monitor& monitor : loss_monitors(losses)) taken.insert(monitor.metric);
  for (const Monitor& monitor : enhance_monitors()) taken.insert(monitor.metric);
  std::vector<ExternalScorer> scorers(arguments.begin(), arguments.end());
  for (const ExternalScorer& scorer : scorers) {
    if (taken.insert(scorer.name()).second) continue;
    throw InputError("--external {} has a name that is taken; choose another", scorer.name());
  }
  return scorers;
}

}  // namespace

AudioEvaluation::AudioEvaluation(const EnhanceValidation& validation, const Table& recipe,
                                 double timeout_seconds, AudioRequests requests)
    : recipe_(recipe),
      timeout_seconds_(timeout_seconds),
      losses_(validation.losses()),
      tracks_(validation.files()),
      requests_(std::move(requests)),
      scores_(tracks_.files().size()),
      hashes_(tracks_.files().size()) {
  if (!requests_.scorers.empty()) external_.emplace(read_scorers(requests_.scorers, losses_));
  if (!requests_.folder.empty()) {
    saved_ = plan_saved_audio(requests_.folder, tracks_, recipe.table("data"),
                              {"evaluate", requests_.overwrite});
  }
}

void AudioEvaluation::measure(Index file, Enhancer& enhancer, Evaluator& evaluator,
                              const std::function<void(Index)>& advance) {
  const ExampleTracks tracks = tracks_.open(file);
  const Range examples = tracks_.examples(file);
  const Index together = enhancer.channels().count;
  std::optional<SpooledAudio> spooled;
  if (external_) spooled.emplace(tracks.clean);
  const auto run_into = [&](const ChannelSink& save) {
    const auto hear = [&](const AudioPreview& piece) {
      for (Index c = 0; c < tracks.clean.channels; ++c) {
        std::uint64_t& hash = hashes_[examples.first + c / together];
        hash = stable_hash(fmt::format("{} {} {}", hash,
                                       stable_hash(bytes_in(piece.clean.channels[c])),
                                       stable_hash(bytes_in(piece.noisy.channels[c]))));
      }
      if (save || spooled)
        check_cleaned(piece.enhanced.channels, tracks_.files().path(examples.first));
      if (save) save(piece.enhanced.channels);
      if (spooled) spooled->add(piece);
      advance(frames_in(piece.clean.channels));
    };
    std::ranges::move(evaluate_file(tracks, enhancer, requests_.cleaning, losses_, evaluator, hear),
                      scores_.begin() + examples.first);
  };
  if (saved_.empty()) {
    run_into({});
  } else {
    write_audio(saved_[file], info_of(tracks.clean, float_wav_format()), run_into);
  }
  for (Index i = 0; external_ && spooled && i < examples.count; ++i) {
    external_->add(examples.first + i, *spooled, {i * together, together});
  }
}

void AudioEvaluation::run_model(const SafetensorsReader& model, DeviceChoice& devices) {
  Job job(timeout_seconds_);
  const std::vector<Placement> placements = devices.open_all(job, tracks_.size());
  placements.front().device->enter();
  Enhancer first(model, recipe_, *placements.front().device);
  requests_.cleaning = fitted_to(first, requests_.cleaning, model);
  // A recipe notes which keys are read, so threads take turns with it.
  std::mutex reading;
  FileProgress progress(tracks_.size(), tracks_.split().seconds());
  share_out(tracks_.size(), placements, job, [&](const Share& share) {
    std::optional<Enhancer> own;
    std::unique_lock lock(reading);
    Enhancer& enhancer = share.replica() == 0 ? first : own.emplace(model, recipe_, share.device());
    lock.unlock();
    Evaluator evaluator(share.device());
    share.for_each([&](Index file) {
      measure(file, enhancer, evaluator, [&](Index frames) {
        share.go_on();
        progress.advance(frames, first.sample_rate());
      });
      progress.file_done();
    });
  });
}

void AudioEvaluation::run(const SafetensorsReader& model, DeviceChoice& devices,
                          Evaluation& evaluation) {
  run_model(model, devices);
  std::vector<Metrics> rows(scores_.size());
  for (Index i = 0; i < std::ssize(scores_); ++i) {
    evaluation.details.files.push_back({tracks_.files().path(i)});
    rows[i] = scores_[i].enhanced;
    for (const auto& [name, value] : scores_[i].input)
      rows[i].push_back({kInputPrefix + name, value});
  }
  evaluation.add(rows);
  evaluation.origin.data =
      fmt::format("{:016x}", stable_hash(fmt::format("{}", fmt::join(hashes_, " "))));
  if (!saved_.empty()) {
    notice(fmt::format("wrote {} to {}", counted(std::ssize(saved_), "file"), requests_.folder));
  }
  if (!external_) return;
  evaluation.add(external_->run(evaluation.details, timeout_seconds_));
  for (const ExternalScorer& scorer : external_->scorers()) {
    evaluation.origin.external[scorer.name()] = scorer.command();
  }
}

}  // namespace tutti
