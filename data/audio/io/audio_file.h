// Reads audio files. Every failure is an InputError that names the file.
#pragma once

#include <memory>
#include <vector>

#include "core/file_version.h"
#include "core/files.h"
#include "data/audio/io/speakers.h"
#include "sound/samples.h"

namespace tutti::data {

struct AudioInfo {
  Index frames = 0;
  Index rate = 0;
  Index channels = 0;
  /// libsndfile's code for the container and the sample format.
  int format = 0;
  /// Of the file.
  Index bytes = 0;
  /// Places in a long MP3, which has no table of its own to seek by.
  std::vector<Index> landmarks;
  Speakers speakers = 0;
  /// As the data's fingerprint has it.
  FileVersion version;
};

struct Audio {
  Index rate = 0;
  std::vector<Samples> channels;
};

/// Finds the true length, and reads the last frame. Refuses a file without samples.
AudioInfo probe_audio(const Path& path);

/// Seeks to `frames`, which must lie within the file. Refuses samples that are not finite, and a
/// file that is no longer as it was probed.
Audio read_audio(const Path& path, const AudioInfo& info, Range frames);
Audio read_audio(const Path& path, Range frames);

/// Whether each crop is sure to have the very bits of the whole. A long lossy file is decoded from
/// a few seconds before the crop, which may change their rounding.
bool crops_match_whole(const AudioInfo& info);

[[noreturn]] void refuse_missing_samples(const Path& path, const AudioInfo& info);

/// Reads a file piece by piece, from frame `first`.
class AudioReader {
 public:
  explicit AudioReader(const Path& path, Index first = 0);
  AudioReader(AudioReader&&) noexcept;
  AudioReader& operator=(AudioReader&&) noexcept;
  ~AudioReader();

  const AudioInfo& info() const;
  /// Gives fewer frames only at the end. Refuses samples that are not finite.
  Audio read(Index count);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tutti::data
