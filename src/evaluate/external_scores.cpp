#include "evaluate/external_scores.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <future>

#include "core/error.h"
#include "core/resources.h"
#include "core/terminal.h"
#include "data/audio/io/audio_writer.h"
#include "metrics/audio_scores.h"

namespace tutti::evaluate {
namespace {

/// libsndfile's code for 16-bit samples, which are all that many scorers can read.
constexpr int kSixteenBits = 2;

void report_failures(const std::string& name, const std::vector<ExternalScore>& verdicts,
                     const ScoreDetails& details) {
  constexpr std::size_t kShown = 5;
  std::vector<std::string> failures;
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    if (verdicts[i].score) continue;
    failures.push_back(fmt::format("on {} ({}) it {}", details.files[i / 2].path,
                                   i % 2 == 0 ? "enhanced" : "unprocessed", verdicts[i].failure));
  }
  if (failures.empty()) return;
  if (failures.size() == verdicts.size()) {
    throw InputError("--external {} scored no file; {}", name, failures.front());
  }
  std::string text =
      fmt::format("--external {} gave no score for {} of {} files, which are left out of its means",
                  name, failures.size(), verdicts.size());
  for (std::size_t i = 0; i < std::min(kShown, failures.size()); ++i) text += "\n  " + failures[i];
  warn(text);
}

}  // namespace

SpooledAudio::SpooledAudio(const data::Track& like)
    : noisy(like.rate, like.channels),
      enhanced(like.rate, like.channels),
      clean(like.rate, like.channels),
      peaks(like.channels) {}

void SpooledAudio::add(const AudioPreview& piece) {
  noisy.add(piece.noisy.channels);
  enhanced.add(piece.enhanced.channels);
  clean.add(piece.clean.channels);
  for (const data::Audio* signal : {&piece.noisy, &piece.enhanced, &piece.clean}) {
    for (std::size_t c = 0; c < peaks.size(); ++c) {
      for (const float sample : signal->channels[c])
        peaks[c] = std::max(peaks[c], std::abs(sample));
    }
  }
}

Path ExternalScores::file(Index example, const char* role) const {
  return folder_ / fmt::format("{}-{}.wav", role, example);
}

void ExternalScores::add(Index example, const SpooledAudio& audio, Range channels) const {
  // By one factor for all three, so that nothing clips and their levels still agree.
  const float peak = std::max(
      1.0F, std::ranges::max(std::span(audio.peaks).subspan(channels.first, channels.count)));
  const auto write = [&](const char* role, const data::Spool& spool) {
    const data::Track track = data::channels_of(spool.track(), channels);
    const Path path = file(example, role);
    const int format = data::output_format(path, data::info_of(track, kSixteenBits));
    data::write_audio(path, data::info_of(track, format), [&](const data::ChannelSink& sink) {
      track.play([&](data::Channels piece) {
        for (data::Samples& channel : piece) {
          for (float& sample : channel) sample /= peak;
        }
        sink(piece);
      });
    });
  };
  write("clean", audio.clean);
  write("noisy", audio.noisy);
  write("enhanced", audio.enhanced);
}

std::vector<ExternalScore> ExternalScores::scores_by(const ExternalScorer& scorer, Index examples,
                                                     double timeout_seconds) const {
  std::vector<ExternalScore> verdicts(2 * examples);
  std::atomic<Index> next = 0;
  const auto work = [&] {
    for (Index i = next++; i < 2 * examples; i = next++) {
      verdicts[i] = scorer.score(file(i / 2, "clean"),
                                 file(i / 2, i % 2 == 0 ? "enhanced" : "noisy"), timeout_seconds);
    }
  };
  std::vector<std::future<void>> workers(available_cores());
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
  for (std::future<void>& worker : workers) worker.get();
  return verdicts;
}

std::vector<Metrics> ExternalScores::run(const ScoreDetails& details,
                                         double timeout_seconds) const {
  std::vector<Metrics> scores(details.files.size());
  for (const ExternalScorer& scorer : scorers_) {
    notice(fmt::format("running {} on {}, enhanced and unprocessed", scorer.name(),
                       counted(std::ssize(scores), "example")));
    const std::vector<ExternalScore> verdicts =
        scores_by(scorer, std::ssize(scores), timeout_seconds);
    report_failures(scorer.name(), verdicts, details);
    for (std::size_t i = 0; i < scores.size(); ++i) {
      scores[i].push_back({scorer.name(), verdicts[2 * i].score});
      scores[i].push_back({metrics::kInputPrefix + scorer.name(), verdicts[2 * i + 1].score});
    }
  }
  return scores;
}

}  // namespace tutti::evaluate
