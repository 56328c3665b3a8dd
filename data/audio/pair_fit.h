// Whether the noisy side of a pair is its clean side with something added.
#pragma once

#include <array>

#include "data/audio/clip.h"
#include "data/corpus/diagnostics.h"

namespace tutti::data {

/// Each kind, and its warning with a place for a count of pairs.
constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kMisfits{{
    {"offset", "the two sides are offset in time in {}; align them"},
    {"swapped", "clean and noisy seem swapped in {}, unless the input is a filtered target"},
    {"inverted", "the two sides have opposite signs in {}"},
    {"unrelated", "the noisy side shows no trace of the clean one in {}"},
    {"identical", "the two sides are the same in {}"},
}};

struct PairFit {
  /// In the order of kMisfits.
  enum Kind : Index { kOffset, kSwapped, kInverted, kUnrelated, kIdentical, kSound };
  Kind kind = kSound;
  /// With kOffset: by how many samples the noisy side is late.
  Index lag = 0;
  /// Whether noisy minus clean is free of the speech, as it is not after a room or a change of
  /// level.
  bool additive = true;
};

/// It looks at the loudest four seconds near the start.
PairFit fit_of(const Clip& clean, const Clip& noisy);

/// For a pair that is not sound.
Suspect suspect_of(const PairFit& fit, const Clip& noisy);

/// Cuts off the short tail that a codec or a resampler has left on one side, and returns whether
/// there was one. Throws an InputError if the two differ by more, or in their channels.
bool trim_to_common_part(Clip& clean, Clip& noisy);

/// For a pair that was trimmed. Throws an InputError if the surplus need not have been a tail.
void check_trimmed(const PairFit& fit, const Clip& clean, const Clip& noisy);

}  // namespace tutti::data
