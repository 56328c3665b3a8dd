#include "data/tables/listing_text.h"

#include <algorithm>

#include "core/error.h"
#include "core/heartbeat.h"
#include "core/text.h"

namespace tutti::data {
namespace {

constexpr Index kMaxListingBytes = Index{1} << 28;
/// That of the system.
constexpr std::size_t kMaxPathBytes = 4096;

}  // namespace

std::string read_listing_text(const Path& file) {
  std::string text = read_file(file, kMaxListingBytes);
  check_plain_text(text, file.string());
  // Files that were joined have a byte-order mark each.
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  std::size_t kept = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (text[at] == kMark[0] && text.compare(at, kMark.size(), kMark) == 0) {
      at += kMark.size();
    } else {
      text[kept++] = text[at++];
    }
  }
  text.resize(kept);
  return text;
}

void for_each_line(std::string_view text, const Path& file,
                   const std::function<void(std::string_view)>& take) {
  constexpr std::string_view kSpaces = " \t\f\v";
  for (Index number = 1; !text.empty(); ++number) {
    const auto* end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
    std::string_view line(text.begin(), end);
    text.remove_prefix(line.size());
    if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
    line = line.substr(0, line.find_last_not_of(kSpaces) + 1);
    if (line.empty()) continue;
    beat();
    try {
      take(line.substr(line.find_first_not_of(kSpaces)));
    } catch (const InputError& error) {
      throw InputError("{}:{}: {}", file.string(), number, error.what());
    }
  }
}

std::string written_path(std::string text) {
  if (text.size() > kMaxPathBytes) {
    throw InputError("a path has {} bytes; the limit is {}", text.size(), kMaxPathBytes);
  }
  if (text.find('\0') != std::string::npos) throw InputError("a path holds a zero byte");
  std::ranges::replace(text, '\\', '/');
  return normal_path(std::move(text));
}

std::string normal_path(std::string path) {
  // The library would leave this as it is.
  if (path.starts_with("//") && path.find_first_not_of('/') == std::string::npos) return "/";
  const bool normal = !path.starts_with('.') && path.find("/.") == std::string::npos &&
                      path.find("//") == std::string::npos;
  return normal ? std::move(path) : Path(path).lexically_normal().string();
}

}  // namespace tutti::data
