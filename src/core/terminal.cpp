#include "core/terminal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>

namespace tutti {

namespace {

std::atomic<bool> muted = false;

void print_line(std::string_view text) {
  // Not fmt::print, which throws: a closed terminal or a full log must not end a run.
  const std::string line = (stderr_is_terminal() ? "\r\033[K" : "") + printable(text) + "\n";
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

std::string printable(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte < 0x20 && c != '\n') || byte == 0x7f) {
      result += fmt::format("\\x{:02x}", byte);
    } else {
      result += c;
    }
  }
  return result;
}

std::string bytes_text(Index bytes) {
  const double mebibytes = static_cast<double>(bytes) / (1U << 20U);
  return mebibytes < 1024 ? fmt::format("{:.1f} MiB", mebibytes)
                          : fmt::format("{:.1f} GiB", mebibytes / 1024);
}

std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace tutti
