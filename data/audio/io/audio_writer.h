// Writes audio files, on libsndfile.
#pragma once

#include <optional>

#include "data/audio/track.h"

namespace tutti::data {

/// In the place of a count of frames.
constexpr Index kUnknownLength = -1;

/// Hands all of a signal to the sink, piece by piece.
using AudioProducer = std::function<void(const ChannelSink&)>;

bool has_audio_extension(const Path& path);

/// The format for writing `audio` to `path`: the container that its extension names, with the
/// sample format of `like` where that container allows it.
int output_format(const Path& path, const AudioInfo& like);
/// The container and sample format of `like`, in the container's usual byte order.
int format_like(const AudioInfo& like);
int float_wav_format();
/// The format of `info`, or for a WAV the form that its length and loudspeakers need. Throws an
/// InputError if there is none.
int fitting_format(const Path& path, const AudioInfo& info);

/// All or nothing. Integer formats clip rather than wrap; returns how many samples did.
/// It keeps the metadata and the bit rate of an `original`, which lasts as long.
Index write_audio(const Destination& to, const AudioInfo& info, const AudioProducer& produce,
                  const std::optional<Path>& original = {});
Index write_audio(const Destination& to, const Audio& audio, int format);

/// Writes a recording, and returns how many samples clipped.
using AudioWriter = std::function<Index(const AudioProducer&)>;

/// For new samples of the `original` file, or of a pipe, which `info` describes: in the same form,
/// as far as the extension of `to` allows. It refuses at once what cannot be written.
AudioWriter writer_like(const std::optional<Path>& original, const Destination& to, AudioInfo info);

}  // namespace tutti::data
