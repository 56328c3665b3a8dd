// Works out the audio scores in two passes, piece by piece: one over the reference, and one over
// both signals. Each piece is a vector for each channel.
#pragma once

#include "core/metrics.h"
#include "metrics/frame_scores.h"
#include "metrics/sdr.h"
#include "metrics/stoi.h"

namespace tutti::metrics {

/// The first pass.
class ReferencePeaks {
 public:
  ReferencePeaks(Index channels, Index rate, Index length);

  void add(std::span<const std::vector<float>> reference);

 private:
  friend class AudioScorer;

  Index rate_;
  Index length_;
  std::vector<std::pair<LoudestFrame, StrongestBin>> channels_;
};

class AudioScorer {
 public:
  explicit AudioScorer(const ReferencePeaks& peaks);

  void add(std::span<const std::vector<float>> reference,
           std::span<const std::vector<float>> estimate);

  /// In the order of `kAudioScores`. Each is the mean over those of the `channels` for which it is
  /// defined.
  Metrics means(Range channels) const;

 private:
  struct Channel {
    SiSdr si_sdr;
    Snr snr;
    Intelligibility intelligibility;
    SegmentalSnr segmental_snr;
    LogSpectralDistance lsd;
  };

  std::vector<Channel> channels_;
};

/// Both passes, over signals of one piece.
Metrics audio_scores(std::span<const std::vector<float>> reference,
                     std::span<const std::vector<float>> estimate, Index rate);

}  // namespace tutti::metrics
