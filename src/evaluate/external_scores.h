// Runs the external scorers over the examples of an evaluation.
#pragma once

#include "core/leftover.h"
#include "core/temporary_folder.h"
#include "data/audio/io/spool.h"
#include "evaluate/external_scorer.h"
#include "evaluate/scoring.h"

namespace tutti::evaluate {

/// A file's three signals, which cannot be scaled until their peak is known.
struct SpooledAudio {
  explicit SpooledAudio(const data::Track& like);
  void add(const AudioPreview& piece);

  data::Spool noisy;
  data::Spool enhanced;
  data::Spool clean;
  /// Of each channel, over all three.
  std::vector<float> peaks;
};

/// The audio waits in a temporary folder until the model has ended, and leaves the cores free.
class ExternalScores {
 public:
  explicit ExternalScores(std::vector<ExternalScorer> scorers) : scorers_(std::move(scorers)) {}

  const std::vector<ExternalScorer>& scorers() const { return scorers_; }

  /// May be called from several threads at once.
  void add(Index example, const SpooledAudio& audio, Range channels) const;

  /// For each example, each scorer's verdict on the estimate and on the input. Warns of those that
  /// are missing, and throws an InputError if a scorer has given none.
  std::vector<Metrics> run(const ScoreDetails& details, double timeout_seconds) const;

 private:
  Path file(Index example, const char* role) const;
  /// Two for each example: on the estimate, and on the input.
  std::vector<ExternalScore> scores_by(const ExternalScorer& scorer, Index examples,
                                       double timeout_seconds) const;

  std::vector<ExternalScorer> scorers_;
  TemporaryFolder folder_;
  Leftover leftover_{[this] { return folder_ / ""; }};
};

}  // namespace tutti::evaluate
