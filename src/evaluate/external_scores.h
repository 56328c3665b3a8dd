// Runs the external scorers over the examples of an evaluation or a validation.
#pragma once

#include "core/leftover.h"
#include "core/metrics.h"
#include "core/temporary_folder.h"
#include "data/audio/io/spool.h"
#include "evaluate/external_scorer.h"
#include "evaluate/scoring.h"
#include "losses/loss_set.h"

namespace tutti::evaluate {

/// The signals of one example.
struct ScoredTracks {
  std::optional<Track> clean;
  Track enhanced;
  std::optional<Track> noisy;
};

/// A file's three signals, which come piece by piece.
struct SpooledAudio {
  explicit SpooledAudio(const Track& like);
  void add(const AudioPreview& piece);
  ScoredTracks tracks(Range channels) const;

  data::Spool noisy;
  data::Spool enhanced;
  data::Spool clean;
};

struct ScoredExample {
  Index number;
  /// For messages.
  std::string name;
};

/// The audio waits in a temporary folder until the model has ended, and leaves the cores free.
class ExternalScores {
 public:
  /// `arguments` are NAME=COMMAND, with no name of tutti's scores or of the `losses`.
  ExternalScores(const std::vector<std::string>& arguments, const losses::LossSet& losses);

  const std::vector<ExternalScorer>& scorers() const { return scorers_; }

  /// May be called from several threads at once, as may `run`, for other examples.
  void add(Index example, const ScoredTracks& tracks) const;

  /// Whether a scorer that gives no score at all is an InputError, or only a warning.
  enum class Silence { Refused, Allowed };
  /// For each example, each scorer's verdict on the estimate, and on the input if that was added.
  /// Warns of those that are missing, and removes the audio.
  std::vector<Metrics> run(std::span<const ScoredExample> examples, const ScorerControls& controls,
                           Silence silence) const;

 private:
  Path file(Index example, const char* role) const;

  std::vector<ExternalScorer> scorers_;
  TemporaryFolder folder_;
  Leftover leftover_{[this] { return folder_ / ""; }};
};

}  // namespace tutti::evaluate
