// Audio in a pipe: bare samples, or a WAV whose length may not be known.
#pragma once

#include <optional>

#include "core/descriptor.h"
#include "data/audio/io/audio_writer.h"

namespace tutti::data {

/// Of "s16le" or "f32le".
int raw_format(std::string_view name);
/// A WAV with the samples of `format`, or with floats if a pipe cannot carry those.
int piped_wav_format(int format);

/// Waits for the header of a WAV, and takes nothing more.
AudioInfo read_piped_header(Descriptor& pipe);

class PipeReader {
 public:
  /// Without `raw`, it waits for the header of a WAV.
  PipeReader(Descriptor pipe, const std::optional<AudioInfo>& raw);

  /// Its length is unknown, unless the header has more than a guess. The pipe may still end sooner.
  const AudioInfo& info() const { return info_; }

  /// See `Descriptor`.
  void end_at(int event) { pipe_.end_at(event); }
  /// Hands on the frames as they arrive, at most `most` at a time, until the pipe ends.
  void play(const ChannelSink& sink, Index most);

 private:
  Descriptor pipe_;
  AudioInfo info_;
};

/// Writes each piece at once, as bare samples or as a WAV. Returns how many samples clipped.
Index pour_audio(const Descriptor& out, const AudioInfo& info, const AudioProducer& produce);

/// A WAV in memory, with 16 bits, which every browser plays. A NaN is silence.
std::string wav_bytes(Audio audio);

/// RF64 past 4 GiB. With `room`, a shorter one is as long as that.
std::string wav_header(const AudioInfo& info, bool room);

}  // namespace tutti::data
