// Writes audio files, on libsndfile.
#pragma once

#include "data/audio_file.h"

namespace tutti {

bool has_audio_extension(const Path& path);

/// The format for writing `audio` to `path`: the container that its extension names, with the
/// sample format of `like` where that container allows it.
int output_format(const Path& path, const AudioInfo& like);
/// The container and sample format of `like`, in the container's usual byte order.
int format_like(const AudioInfo& like);
int float_wav_format();

/// All or nothing. Integer formats clip rather than wrap; returns how many samples did.
Index write_audio(const Path& path, const Audio& audio, int format);

}  // namespace tutti
