// An audio file, or a part of one, as it looks at the rate that tutti works at. Reads seek, and
// resample only what they need.
#pragma once

#include "data/audio/audio_facts.h"
#include "data/corpus/listed_file.h"
#include "sound/channels.h"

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
  /// These two are of the whole file.
  const AudioInfo& info() const { return info_; }
  const FileLevels& levels() const { return levels_; }
  /// The part that it reads, at the file's own rate.
  Range frames() const { return frames_; }
  Index rate() const { return rate_; }
  Index length() const;

  /// After either, it reads as a file that holds only that part.
  void cut_to(const std::optional<ListedSegment>& segment);
  void shorten_to(Index frames) { frames_.count = frames; }

  /// Such as " (samples 0 to 4800)"; empty unless a list names that segment.
  std::string segment_text() const;
  /// For messages.
  std::string label() const { return path_ + segment_text(); }

  /// Whatever lies past the end is zero.
  Channels read(Range channels, Range samples) const;
  Samples read(Index channel, Range samples) const;
  Audio read_all() const;

 private:
  /// A Path would also hold each of its parts, for every file of a corpus.
  std::string path_;
  AudioInfo info_;
  FileLevels levels_;
  Range frames_;
  bool is_segment_ = false;
  Index rate_;
  std::shared_ptr<AudioCache> cache_;
};

/// Whether two parts of one recording have a frame in common.
inline bool frames_overlap(Range a, Range b) { return a.first < b.end() && b.first < a.end(); }

}  // namespace tutti::data
