// Writes audio files, on libsndfile.
#pragma once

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
Index write_audio(const Destination& to, const AudioInfo& info, const AudioProducer& produce);
Index write_audio(const Destination& to, const Audio& audio, int format);

}  // namespace tutti::data
