// A room's impulse response by its statistics: the direct sound, then reflections that come ever
// closer together and die away, the high frequencies first.
#pragma once

#include "core/random.h"
#include "sound/channels.h"

namespace tutti::data {

struct Room {
  /// Seconds in which the low frequencies fall by 60 dB.
  double rt60;
  /// The energy of the direct sound over that of all reflections.
  double direct_db;

  /// Its first tap is the direct sound, and is 1.
  Samples response(Index rate, Random& random) const;
};

}  // namespace tutti::data
