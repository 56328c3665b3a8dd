#include "core/terminal.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>

namespace tutti {

namespace {

std::atomic<bool> muted = false;

void print_line(std::string_view text) {
  // Not fmt::print, which throws: a closed terminal or a full log must not end a run.
  std::string line = stderr_is_terminal() ? "\r\033[K" : "";
  for (std::size_t first = 0, end = 0; end != std::string_view::npos; first = end + 1) {
    end = text.find('\n', first);
    line += printable(text.substr(first, end - first)) + "\n";
  }
  std::fputs(line.c_str(), stderr);
}

}  // namespace

bool stderr_is_terminal() { return ::isatty(STDERR_FILENO) == 1; }

void notice(std::string_view text) {
  if (!muted) print_line(text);
}

void print_error(std::string_view text) { print_line(fmt::format("error: {}", text)); }

void mute_notices() { muted = true; }

void warn(std::string_view text) { notice(fmt::format("warning: {}", text)); }

std::string bytes_text(Index bytes) {
  const double mebibytes = static_cast<double>(bytes) / (1U << 20U);
  return mebibytes < 1024 ? fmt::format("{:.1f} MiB", mebibytes)
                          : fmt::format("{:.1f} GiB", mebibytes / 1024);
}

std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

int terminal_columns() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string behind_bar(const std::string& text, double share, int room) {
  const int width = std::min(30, room);
  if (width < 5) return text;
  const auto done = static_cast<int>(width * share);
  return fmt::format("[{}{}] {}", std::string(done, '#'), std::string(width - done, '-'), text);
}

void draw_over(const std::string& line) {
  // A line that wraps could not be drawn over.
  std::fputs(fmt::format("\r{:.{}}\033[K", line, terminal_columns() - 1).c_str(), stderr);
}

void clear_line() {
  if (stderr_is_terminal()) std::fputs("\r\033[K", stderr);
}

}  // namespace tutti
