// A signal that may be too long to hold, and is read from its start as often as need be.
#pragma once

#include <functional>

#include "sound/samples.h"

namespace tutti {

/// The most frames that are scored at once: 33 s at 16 kHz.
constexpr Index kPieceFrames = Index{1} << 19;

/// Gives the next `count` frames.
using TrackReader = std::function<Channels(Index count)>;
using ChannelSink = std::function<void(const Channels&)>;

struct Track {
  Index rate = 0;
  Index channels = 0;
  Index length = 0;
  std::function<TrackReader()> open;

  double seconds() const { return static_cast<double>(length) / static_cast<double>(rate); }
  /// Hands on all of it, in pieces of at most `frames`.
  void play(const ChannelSink& sink, Index frames) const;
  /// Whole if it is one piece. Otherwise in small ones, which keep the memory from varying with the
  /// length.
  void play(const ChannelSink& sink) const {
    play(sink, length > kPieceFrames ? kPieceFrames / 8 : kPieceFrames);
  }
};

Track channels_of(Track track, Range channels);

}  // namespace tutti
