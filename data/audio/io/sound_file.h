// A file that libsndfile has open.
#pragma once

#include <sndfile.h>

#include <memory>

#include "core/files.h"

namespace tutti::data {

using SoundFile = std::unique_ptr<SNDFILE, decltype(&sf_close)>;

/// `shown` is the path as the user knows it.
SoundFile open_sound_file(const Path& path, int mode, SF_INFO& info, const Path& shown);

}  // namespace tutti::data
