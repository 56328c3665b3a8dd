// The title, artist and the like, which are all that can pass from one container to another.
#pragma once

#include "data/audio/io/ffmpeg.h"
#include "data/audio/io/sound_file.h"

namespace tutti::data {

TextTags read_text_tags(const Path& path);
/// Before the first sample. Those that the container has no place for are left out.
void set_text_tags(SNDFILE* file, const TextTags& tags);

}  // namespace tutti::data
