#include "data/audio/track.h"

#include <algorithm>

#include "core/error.h"
#include "core/heartbeat.h"
#include "data/audio/resample.h"

namespace tutti::data {
namespace {

class ResamplingReader {
 public:
  explicit ResamplingReader(const Clip& clip)
      : clip_(clip),
        file_(clip.path(), clip.frames().first),
        left_(clip.frames().count),
        ready_(clip.info().channels) {
    resamplers_.reserve(ready_.size());
    while (resamplers_.size() < ready_.size()) {
      resamplers_.emplace_back(clip.info().rate, clip.rate());
    }
  }

  Channels read(Index count) {
    while (left_ > 0 && frames_in(ready_) < count) decode();
    for (Samples& channel : ready_) channel.resize(std::max(std::ssize(channel), count));
    return take_frames(ready_, count);
  }

 private:
  void decode() {
    const Index count = std::min<Index>(left_, 8192);
    Channels frames = file_.read(count).channels;
    if (frames.size() != ready_.size() || frames_in(frames) != count) {
      throw InputError("{} has changed, or was cut short, since it was opened",
                       clip_.path().string());
    }
    clip_.info().version.check(clip_.path_text());
    left_ -= count;
    for (std::size_t c = 0; c < frames.size(); ++c) frames[c] = resamplers_[c].push(frames[c]);
    append_frames(ready_, frames);
    beat();
    if (left_ > 0) return;
    for (std::size_t c = 0; c < frames.size(); ++c) {
      frames[c] = resamplers_[c].finish(clip_.length());
    }
    append_frames(ready_, frames);
  }

  Clip clip_;
  AudioReader file_;
  Index left_;
  std::vector<Resampler> resamplers_;
  Channels ready_;
};

}  // namespace

Track track_of(const Clip& clip) {
  return {clip.rate(), clip.info().channels, clip.length(), [clip] {
            return [reader = std::make_shared<ResamplingReader>(clip)](Index count) {
              return reader->read(count);
            };
          }};
}

Track track_of(Audio audio) {
  const auto held = std::make_shared<const Channels>(std::move(audio.channels));
  const Index length = frames_in(*held);
  return {audio.rate, std::ssize(*held), length, [held, length] {
            return [held, length, first = Index{0}](Index count) mutable {
              const Index there = std::min(count, length - first);
              Channels piece(held->size(), Samples(count));
              for (std::size_t c = 0; c < piece.size(); ++c) {
                std::copy_n((*held)[c].begin() + first, there, piece[c].begin());
              }
              first += there;
              return piece;
            };
          }};
}

Track held_if_short(Track track) {
  if (track.length > kPieceFrames) return track;
  return track_of(Audio{track.rate, track.open()(track.length)});
}

}  // namespace tutti::data
