// What a file says of itself: tags, cover art, chapters, markers and timecode. Between two files of
// one container it is copied byte for byte, so nothing depends on knowing what it means.
#pragma once

#include "core/input_file.h"

namespace tutti::data {

/// Whether that holds for `original` and a new file of libsndfile's `format`.
bool can_copy_metadata(const InputFile& original, int format);

/// `written` has none of its own yet.
void copy_metadata(const InputFile& original, const Path& written, int format);

}  // namespace tutti::data
