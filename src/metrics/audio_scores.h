// The names of the scores of an estimated waveform.
#pragma once

#include <array>

namespace tutti::metrics {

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

}  // namespace tutti::metrics
