// Messages for the person at the terminal. They go to stderr, so stdout holds only results.
#pragma once

#include <string>
#include <string_view>

#include "core/index.h"

namespace tutti {

bool stderr_is_terminal();

/// Prints a line, over the progress bar if one is showing.
void notice(std::string_view text);
void warn(std::string_view text);
void print_error(std::string_view text);
/// Leaves only errors, in a process that would repeat what another says.
void mute_notices();

/// Spells out control characters, line breaks too, so that a file's name cannot steer the terminal.
std::string printable(std::string_view text);

/// "1.5 GiB".
std::string bytes_text(Index bytes);

/// "1 file", "2 files".
std::string counted(Index count, std::string_view noun);

}  // namespace tutti
