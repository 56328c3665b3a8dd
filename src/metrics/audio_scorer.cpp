#include "metrics/audio_scorer.h"

#include "core/heartbeat.h"
#include "metrics/audio_scores.h"

namespace tutti::metrics {

ReferencePeaks::ReferencePeaks(Index channels, Index rate, Index length)
    : rate_(rate), length_(length) {
  const LoudestFrame loudest(rate, length);
  channels_.reserve(channels);
  for (Index c = 0; c < channels; ++c) channels_.emplace_back(loudest, StrongestBin(rate));
}

void ReferencePeaks::add(std::span<const std::vector<float>> reference) {
  for (std::size_t c = 0; c < channels_.size(); ++c) {
    channels_[c].first.add(reference[c]);
    channels_[c].second.add(reference[c]);
    beat();
  }
}

AudioScorer::AudioScorer(const ReferencePeaks& peaks) {
  channels_.reserve(peaks.channels_.size());
  for (const auto& [loudest, strongest] : peaks.channels_) {
    channels_.push_back({.intelligibility = {loudest, peaks.rate_, peaks.length_},
                         .segmental_snr = SegmentalSnr(peaks.rate_),
                         .lsd = {strongest, peaks.rate_}});
  }
}

void AudioScorer::add(std::span<const std::vector<float>> reference,
                      std::span<const std::vector<float>> estimate) {
  for (std::size_t c = 0; c < channels_.size(); ++c) {
    Channel& channel = channels_[c];
    channel.si_sdr.add(reference[c], estimate[c]);
    channel.snr.add(reference[c], estimate[c]);
    channel.intelligibility.add(reference[c], estimate[c]);
    channel.segmental_snr.add(reference[c], estimate[c]);
    channel.lsd.add(reference[c], estimate[c]);
    beat();
  }
}

Metrics AudioScorer::means(Range channels) const {
  std::vector<Metrics> rows(channels.count);
  for (Index c = 0; c < channels.count; ++c) {
    const Channel& channel = channels_[channels.first + c];
    const std::array values{channel.si_sdr.value(),         channel.snr.value(),
                            channel.intelligibility.stoi(), channel.intelligibility.estoi(),
                            channel.segmental_snr.value(),  channel.lsd.value()};
    for (std::size_t i = 0; i < kAudioScores.size(); ++i) {
      rows[c].push_back({kAudioScores[i].name, values[i]});
    }
  }
  return mean_of(rows);
}

Metrics audio_scores(std::span<const std::vector<float>> reference,
                     std::span<const std::vector<float>> estimate, Index rate) {
  ReferencePeaks peaks(std::ssize(reference), rate, std::ssize(reference.front()));
  peaks.add(reference);
  AudioScorer scorer(peaks);
  scorer.add(reference, estimate);
  return scorer.means({0, std::ssize(reference)});
}

}  // namespace tutti::metrics
