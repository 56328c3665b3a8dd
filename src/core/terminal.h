// Messages for the person at the terminal. They go to stderr, so stdout holds only results.
#pragma once

#include <string>
#include <string_view>

#include "core/index.h"
#include "core/text.h"

namespace tutti {

bool stderr_is_terminal();

/// Prints a line, over the progress bar if one is showing.
void notice(std::string_view text);
void warn(std::string_view text);
void print_error(std::string_view text);
/// Leaves only errors, in a process that would repeat what another says.
void mute_notices();

int terminal_columns();
/// Without the bar if there is no `room` for one.
std::string behind_bar(const std::string& text, double share, int room);
/// Replaces the terminal's last line.
void draw_over(const std::string& line);

void clear_line();

/// "1.5 GiB".
std::string bytes_text(Index bytes);

/// "1 file", "2 files".
std::string counted(Index count, std::string_view noun);

}  // namespace tutti
