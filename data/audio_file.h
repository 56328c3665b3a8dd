// Reads audio files, on libsndfile. Every failure is an InputError that names the file.
#pragma once

#include <memory>
#include <vector>

#include "core/files.h"

namespace tutti {

using Samples = std::vector<float>;

struct AudioInfo {
  Index frames = 0;
  Index rate = 0;
  Index channels = 0;
  /// libsndfile's code for the container and the sample format.
  int format = 0;
};

struct Audio {
  Index rate = 0;
  std::vector<Samples> channels;
};

constexpr Index kMinSampleRate = 1000;
constexpr Index kMaxSampleRate = 768'000;

/// Reads the header and the last frame. Refuses a file without samples.
AudioInfo probe_audio(const Path& path);

/// Seeks to `frames`, which must lie within the file. Refuses samples that are not finite.
Audio read_audio(const Path& path, Range frames);

/// Reads a file from its start, piece by piece.
class AudioReader {
 public:
  explicit AudioReader(const Path& path);
  AudioReader(AudioReader&&) noexcept;
  AudioReader& operator=(AudioReader&&) noexcept;
  ~AudioReader();

  /// Gives fewer frames only at the end. Refuses samples that are not finite.
  Audio read(Index count);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tutti
