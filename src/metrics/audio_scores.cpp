#include "metrics/audio_scores.h"

#include "core/heartbeat.h"
#include "metrics/frame_scores.h"
#include "metrics/sdr.h"
#include "metrics/stoi.h"

namespace tutti {

Metrics audio_scores(const std::vector<std::vector<float>>& reference,
                     const std::vector<std::vector<float>>& estimate, Index rate) {
  std::vector<Metrics> channels(reference.size());
  for (std::size_t c = 0; c < channels.size(); ++c) {
    const std::span<const float> wanted = reference[c];
    const std::span<const float> got = estimate[c];
    const auto [stoi, estoi] = intelligibility(wanted, got, rate);
    const std::array values{si_sdr(wanted, got),
                            snr(wanted, got),
                            stoi,
                            estoi,
                            segmental_snr(wanted, got, rate),
                            log_spectral_distance(wanted, got, rate)};
    for (std::size_t i = 0; i < kAudioScores.size(); ++i) {
      channels[c].push_back({kAudioScores[i].name, values[i]});
    }
    beat();
  }
  return mean_of(channels);
}

}  // namespace tutti
