// The text of a file that lists other files, and the paths in it.
#pragma once

#include <functional>

#include "core/files.h"

namespace tutti::data {

/// Without a byte-order mark.
std::string read_listing_text(const Path& file);

/// Calls `take` with each line that is not blank, without the spaces around it. An InputError of
/// its gets the file and the line.
void for_each_line(std::string_view text, const Path& file,
                   const std::function<void(std::string_view)>& take);

/// With `\` as `/`, and without `.` and `..` where they cancel.
std::string written_path(std::string text);

/// The latter alone. Quick for a path that is normal already, as nearly all of a long list are.
std::string normal_path(std::string path);

}  // namespace tutti::data
