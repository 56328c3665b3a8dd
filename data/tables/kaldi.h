// Reads Kaldi's script files, and the `segments` file beside them.
#pragma once

#include "data/corpus/listed_file.h"

namespace tutti::data {

/// The paths are as written, and the names are the ids. A command is an InputError.
std::vector<ListedFile> read_kaldi_script(const Source& source);

}  // namespace tutti::data
