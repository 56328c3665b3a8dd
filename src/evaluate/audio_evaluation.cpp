#include "evaluate/audio_evaluation.h"

#include <fmt/ranges.h>

#include "core/file_progress.h"
#include "core/floats.h"
#include "core/resources.h"
#include "core/terminal.h"
#include "data/audio/io/audio_writer.h"
#include "engine/distributed/share_out.h"
#include "evaluate/saved_audio.h"
#include "metrics/audio_scores.h"

namespace tutti::evaluate {

AudioEvaluation::AudioEvaluation(data::WholeFiles files, const losses::LossSet& losses,
                                 const recipe::Table& recipe, double timeout_seconds,
                                 AudioRequests requests)
    : recipe_(recipe),
      timeout_seconds_(timeout_seconds),
      losses_(losses),
      tracks_(std::move(files)),
      requests_(std::move(requests)),
      scores_(tracks_.files().size()),
      hashes_(tracks_.files().size()) {
  if (!requests_.scorers.empty()) external_.emplace(requests_.scorers, losses_);
  if (!requests_.folder.empty()) {
    saved_ = plan_saved_audio(requests_.folder, tracks_, recipe.table("data"),
                              {"evaluate", requests_.overwrite});
  }
}

void AudioEvaluation::measure(Index file, infer::Enhancer& enhancer, Evaluator& evaluator,
                              const std::function<void(Index)>& advance) {
  const data::ExampleTracks tracks = tracks_.open(file);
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
        infer::check_cleaned(piece.enhanced.channels, tracks_.files().path(examples.first));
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
    data::write_audio(saved_[file], data::info_of(tracks.clean, data::float_wav_format()),
                      run_into);
  }
  for (Index i = 0; external_ && spooled && i < examples.count; ++i) {
    external_->add(examples.first + i, spooled->tracks({i * together, together}));
  }
}

void AudioEvaluation::run_model(const weights::SafetensorsReader& model,
                                const engine::OpenReplicas& devices) {
  engine::Job job(timeout_seconds_);
  const std::vector<Placement> placements = devices(job, tracks_.size());
  placements.front().device->enter();
  infer::Enhancer first(model, recipe_, *placements.front().device);
  requests_.cleaning = infer::fitted_to(first, requests_.cleaning, model);
  // A recipe notes which keys are read, so threads take turns with it.
  std::mutex reading;
  FileProgress progress(tracks_.size(), tracks_.split().seconds());
  engine::share_out(tracks_.size(), placements, job, [&](const engine::Share& share) {
    std::optional<infer::Enhancer> own;
    std::unique_lock lock(reading);
    infer::Enhancer& enhancer =
        share.replica() == 0 ? first : own.emplace(model, recipe_, share.device());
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

void AudioEvaluation::run(const weights::SafetensorsReader& model,
                          const engine::OpenReplicas& devices, Evaluation& evaluation) {
  run_model(model, devices);
  std::vector<Metrics> rows(scores_.size());
  for (Index i = 0; i < std::ssize(scores_); ++i) {
    evaluation.details.files.push_back({tracks_.files().path(i)});
    rows[i] = scores_[i].enhanced;
    for (const auto& [name, value] : scores_[i].input)
      rows[i].push_back({metrics::kInputPrefix + name, value});
  }
  evaluation.add(rows);
  evaluation.origin.data =
      fmt::format("{:016x}", stable_hash(fmt::format("{}", fmt::join(hashes_, " "))));
  if (!saved_.empty()) {
    notice(fmt::format("wrote {} to {}", counted(std::ssize(saved_), "file"), requests_.folder));
  }
  if (!external_) return;
  std::vector<ScoredExample> examples(scores_.size());
  for (Index i = 0; i < std::ssize(examples); ++i) examples[i] = {i, tracks_.files().path(i)};
  notice(fmt::format("running --external on {}", counted(std::ssize(examples), "example")));
  evaluation.add(external_->run(examples, {timeout_seconds_, available_cores()},
                                ExternalScores::Silence::Refused));
  for (const ExternalScorer& scorer : external_->scorers()) {
    evaluation.origin.external[scorer.name()] = scorer.command();
  }
}

}  // namespace tutti::evaluate
