// An audio file as it looks at the rate that tutti works at. Reads seek, and resample only what
// they need.
#pragma once

#include "data/audio/audio_facts.h"
#include "data/audio/channels.h"

namespace tutti::data {

class AudioCache;

class Clip {
 public:
  /// A `rate` of 0 keeps the file's own.
  Clip(const Path& path, Index rate);
  /// Of a file that has been read whole.
  Clip(std::string path, AudioFacts facts, Index rate, std::shared_ptr<AudioCache> cache);

  Path path() const { return path_; }
  const std::string& path_text() const { return path_; }
  const AudioInfo& info() const { return info_; }
  const FileLevels& levels() const { return levels_; }
  Index rate() const { return rate_; }
  Index length() const;

  /// Whatever lies past the end is zero.
  Channels read(Range channels, Range samples) const;
  Samples read(Index channel, Range samples) const;
  Audio read_all() const;

 private:
  /// A Path would also hold each of its parts, for every file of a corpus.
  std::string path_;
  AudioInfo info_;
  FileLevels levels_;
  Index rate_;
  std::shared_ptr<AudioCache> cache_;
};

/// Throws an InputError unless the two have the same duration and channels.
void check_aligned(const Clip& reference, const Clip& other);

}  // namespace tutti::data
