// Writes sound into a video or an m4a, through FFmpeg.
#pragma once

#include "data/audio/io/audio_writer.h"
#include "data/audio/io/ffmpeg.h"

namespace tutti::data {

/// The sound takes the place of the first track of an `original` that is such a container too. Its
/// picture, subtitles, chapters and other tracks are copied, where the new container holds video.
/// Returns how many samples clipped.
Index write_media(const Destination& to, const MediaContainer& container, const AudioInfo& info,
                  const AudioProducer& produce, const std::optional<Path>& original);

}  // namespace tutti::data
