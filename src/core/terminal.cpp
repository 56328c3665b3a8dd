#include "core/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>

namespace tutti {

namespace {

std::atomic<bool> muted = false;

/// The bytes of the control character that `text` starts with, if any: those of ASCII, those that
/// follow it in Unicode, and those that turn the direction of writing.
std::size_t control_bytes(std::string_view text) {
  const auto within = [&](std::string_view low, std::string_view high) {
    const std::string_view start = text.substr(0, low.size());
    return start.size() == low.size() && start >= low && start <= high;
  };
  if (static_cast<unsigned char>(text[0]) < 0x20 || text[0] == 0x7f) return 1;
  if (within("\xC2\x80", "\xC2\x9F")) return 2;
  // NOLINTNEXTLINE(misc-misleading-bidirectional)
  return within("\xE2\x80\xA8", "\xE2\x80\xAE") || within("\xE2\x81\xA6", "\xE2\x81\xA9") ? 3 : 0;
}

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

std::string printable(std::string_view text) {
  std::string result;
  for (std::size_t i = 0, control_end = 0; i < text.size(); ++i) {
    if (i >= control_end) control_end = i + control_bytes(text.substr(i));
    if (i < control_end) {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[i]));
    } else {
      result += text[i];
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
