// Finds the audio or image files that a recipe or a command names.
#pragma once

#include "core/files.h"
#include "data/corpus/listed_file.h"

namespace tutti::data {

// A source is a folder, a glob, a list file or one file. Each result is sorted by name, and never
// empty: that is an InputError.

/// Whole files, with their names as they are stored.
std::vector<ListedFile> list_images(const Path& source);
/// The same for audio and videos.
std::vector<ListedFile> list_recordings(const Path& source);

/// With names in composed Unicode.
std::vector<ListedFile> list_corpus_images(const Source& source);
/// The same, with segments, and without a video or an m4a that lies beside a converted copy.
std::vector<ListedFile> list_corpus_audio(const Source& source);

}  // namespace tutti::data
