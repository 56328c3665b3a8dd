// Tracks that are read from files, or from decoded audio.
#pragma once

#include "data/audio/clip.h"
#include "sound/track.h"

namespace tutti::data {

/// Its readers give zeros past the end.
Track track_of(const Clip& clip);
Track track_of(Audio audio);

inline AudioInfo info_of(const Track& track, int format) {
  return {track.length, track.rate, track.channels, format};
}

/// A track of one piece is decoded now, and never again.
Track held_if_short(Track track);

}  // namespace tutti::data
