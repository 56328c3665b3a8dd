// All the scores of an estimated waveform, by name.
#pragma once

#include <array>
#include <span>

#include "core/index.h"
#include "core/metrics.h"

namespace tutti {

struct AudioScore {
  const char* name;
  bool higher_is_better;
  bool in_decibels;
};

constexpr auto kAudioScores = std::to_array<AudioScore>({
    {"si_sdr", true, true},
    {"snr", true, true},
    {"stoi", true, false},
    {"estoi", true, false},
    {"segmental_snr", true, true},
    {"lsd", false, true},
});

/// Before the name of a score of the unprocessed input.
constexpr const char* kInputPrefix = "input.";

/// In the order above. Each is the mean over the channels for which it is defined.
Metrics audio_scores(const std::vector<std::vector<float>>& reference,
                     const std::vector<std::vector<float>>& estimate, Index rate);

}  // namespace tutti
