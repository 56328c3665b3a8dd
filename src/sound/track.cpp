#include "sound/track.h"

#include <algorithm>

namespace tutti {

void Track::play(const ChannelSink& sink, Index frames) const {
  const TrackReader read = open();
  for (Index done = 0; done < length; done += frames) sink(read(std::min(frames, length - done)));
}

Track channels_of(Track track, Range channels) {
  track.channels = channels.count;
  track.open = [open = track.open, channels] {
    return [read = open(), channels](Index count) { return channels_of(read(count), channels); };
  };
  return track;
}

}  // namespace tutti
