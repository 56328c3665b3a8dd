#include "evaluate/external_scores.h"

#include <algorithm>
#include <cmath>

#include "core/heartbeat.h"
#include "core/terminal.h"
#include "data/audio/io/audio_writer.h"
#include "evaluate/evaluation.h"
#include "evaluate/score_cache.h"
#include "metrics/audio_scores.h"

namespace tutti::evaluate {
namespace {

/// libsndfile's code for 16-bit samples, which are all that many scorers can read.
constexpr int kSixteenBits = 2;

std::set<std::string> taken_names(const losses::LossSet& losses) {
  std::set<std::string> taken(kEvaluationKeys.begin(), kEvaluationKeys.end());
  for (const Metric& term : losses.describe(std::vector<double>(losses.term_count())))
    taken.insert(term.name);
  for (const metrics::AudioScore& score : metrics::kAudioScores) taken.insert(score.name);
  taken.insert({"si_sdr_gain", "files", "delay_ms"});
  return taken;
}

/// `verdicts` are those on the estimates, and then any on the inputs.
void report_failures(const std::string& name, const std::vector<ExternalScore>& verdicts,
                     std::span<const ScoredExample> examples, ExternalScores::Silence silence) {
  constexpr std::size_t kShown = 5;
  std::vector<std::string> failures;
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    if (verdicts[i].score) continue;
    const char* role = i < examples.size() ? " (enhanced)" : " (unprocessed)";
    failures.push_back(fmt::format("on {}{} it {}", examples[i % examples.size()].name,
                                   verdicts.size() > examples.size() ? role : "",
                                   verdicts[i].failure));
  }
  if (failures.empty()) return;
  if (failures.size() == verdicts.size() && silence == ExternalScores::Silence::Refused) {
    throw InputError("--external {} scored no file; {}", name, failures.front());
  }
  std::string text =
      fmt::format("--external {} gave no score for {} of {} files, which are left out of its means",
                  name, failures.size(), verdicts.size());
  for (std::size_t i = 0; i < std::min(kShown, failures.size()); ++i) text += "\n  " + failures[i];
  warn(text);
}

float peak_in(const Track& track) {
  float peak = 0;
  track.play([&](const Channels& piece) {
    for (const Samples& channel : piece) {
      for (const float sample : channel) peak = std::max(peak, std::abs(sample));
    }
  });
  return peak;
}

void write_divided(const Path& path, const Track& track, float divisor) {
  const int format = data::output_format(path, data::info_of(track, kSixteenBits));
  data::write_audio(path, data::info_of(track, format), [&](const ChannelSink& sink) {
    track.play([&](Channels piece) {
      for (Samples& channel : piece) {
        for (float& sample : channel) sample /= divisor;
      }
      sink(piece);
      beat();
    });
  });
}

}  // namespace

SpooledAudio::SpooledAudio(const Track& like)
    : noisy(like.rate, like.channels),
      enhanced(like.rate, like.channels),
      clean(like.rate, like.channels) {}

void SpooledAudio::add(const AudioPreview& piece) {
  noisy.add(piece.noisy.channels);
  enhanced.add(piece.enhanced.channels);
  clean.add(piece.clean.channels);
}

ScoredTracks SpooledAudio::tracks(Range channels) const {
  return {channels_of(clean.track(), channels), channels_of(enhanced.track(), channels),
          channels_of(noisy.track(), channels)};
}

ExternalScores::ExternalScores(const std::vector<std::string>& arguments,
                               const losses::LossSet& losses)
    : scorers_(read_scorers(arguments, taken_names(losses))) {}

Path ExternalScores::file(Index example, const char* role) const {
  return folder_ / fmt::format("{}-{}.wav", role, example);
}

void ExternalScores::add(Index example, const ScoredTracks& tracks) const {
  std::vector signals{std::pair("enhanced", &tracks.enhanced)};
  if (tracks.clean) signals.emplace_back("clean", &*tracks.clean);
  if (tracks.noisy) signals.emplace_back("noisy", &*tracks.noisy);
  // By one factor for all, so that nothing clips and their levels still agree.
  float peak = 1;
  for (const auto& signal : signals) peak = std::max(peak, peak_in(*signal.second));
  for (const auto& [role, track] : signals) write_divided(file(example, role), *track, peak);
}

std::vector<Metrics> ExternalScores::run(std::span<const ScoredExample> examples,
                                         const ScorerControls& controls, Silence silence) const {
  std::vector<ScoredFiles> estimates;
  std::vector<ScoredFiles> inputs;
  for (const auto& [number, name] : examples) {
    const Path clean = exists(file(number, "clean")) ? file(number, "clean") : Path();
    estimates.push_back({clean, file(number, "enhanced")});
    if (exists(file(number, "noisy"))) inputs.push_back({clean, file(number, "noisy")});
  }
  std::vector<Metrics> scores(examples.size());
  for (const ExternalScorer& scorer : scorers_) {
    const std::vector<ExternalScore> verdicts =
        score_with_cache(scorer, estimates, inputs, controls);
    report_failures(scorer.name(), verdicts, examples, silence);
    for (std::size_t i = 0; i < verdicts.size(); ++i) {
      const char* prefix = i < scores.size() ? "" : metrics::kInputPrefix;
      scores[i % scores.size()].push_back({prefix + scorer.name(), verdicts[i].score});
    }
  }
  for (const ScoredExample& example : examples) {
    for (const char* role : {"clean", "enhanced", "noisy"}) remove(file(example.number, role));
  }
  return scores;
}

}  // namespace tutti::evaluate
