// One open audio file, whichever library decodes it.
#pragma once

#include <span>

#include "data/audio/io/audio_file.h"
#include "data/audio/io/audio_header.h"

namespace tutti::data {

class AudioDecoder {
 public:
  virtual ~AudioDecoder() = default;

  /// The rate, channels and format. A length is there only after `measure`.
  AudioInfo info;
  /// Of what `read` gives, unless that is WAV's.
  SpeakerOrder order;

  /// Finds the true length, even if that takes reading the file. Call it first, if at all.
  virtual void measure() = 0;
  /// Moves from the start to a frame from which decoding gives the right samples by `frame`, and
  /// returns that. `known` is what `measure` once found.
  virtual Index approach(Index frame, const AudioInfo& known) = 0;
  /// Fills in whole frames, interleaved, and returns their number: fewer at the end or at damage.
  virtual Index read(std::span<float> samples) = 0;
};

/// Goes by the content, not the extension.
std::unique_ptr<AudioDecoder> open_decoder(const InputFile& file);

std::unique_ptr<AudioDecoder> open_plain(const InputFile& file, const PlainSamples& samples);
std::unique_ptr<AudioDecoder> open_mpeg(const Path& path);
std::unique_ptr<AudioDecoder> open_ffmpeg(const InputFile& file);
bool starts_as_mpeg(const InputFile& file);
}  // namespace tutti::data
