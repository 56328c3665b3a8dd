#include "data/audio/io/chunks.h"

#include <algorithm>
#include <array>

namespace tutti::data {
namespace {

constexpr int kMaxChunks = 4096;

bool is_name(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return c >= ' ' && c <= '~'; }) == 4;
}

/// From the five bytes after a chunk of odd size. Padding is mostly a zero, but may be anything.
bool lacks_padding(std::string_view next) {
  constexpr std::array kUsualNames{"data", "fmt ", "fact", "LIST", "JUNK", "junk", "bext", "iXML",
                                   "cue ", "smpl", "PEAK", "id3 ", "ID3 ", "COMM", "SSND"};
  return next.size() == 5 && next[0] != ' ' && is_name(next.substr(0, 4)) &&
         std::ranges::count(kUsualNames, next.substr(1)) == 0;
}

}  // namespace

std::optional<Range> Chunks::find(std::string_view name) {
  std::optional<Range> found;
  for_each([&](const std::string& each, Range body) {
    if (each == name) found = body;
    return !found;
  });
  return found;
}

void Chunks::for_each(const std::function<bool(const std::string&, Range)>& visit) {
  const Index header = chunking_.name_bytes + chunking_.size_bytes;
  Index at = chunking_.first;
  for (int count = 0; count < kMaxChunks && std::ssize(read_({at, header})) == header; ++count) {
    const Range body = declared_body(at);
    if (!visit(read_({at, 4}), body)) return;
    at = body.first + round_up(body.count, chunking_.alignment);
    if (chunking_.alignment == 2 && at != body.end() && lacks_padding(read_({body.end(), 5}))) {
      at = body.end();
      irregular_ = true;
    }
  }
}

std::optional<Range> Chunks::body_at(Index at) const {
  return is_name(read_({at, 4})) ? std::optional(declared_body(at)) : std::nullopt;
}

Index Chunks::number(Index at, Index bytes) const {
  const std::uint64_t value = unsigned_in(read_({at, bytes}), chunking_.big_endian);
  return static_cast<Index>(std::min<std::uint64_t>(value, kHugeSize));
}

Range Chunks::declared_body(Index at) const {
  const Index header = chunking_.name_bytes + chunking_.size_bytes;
  const Index size = number(at + chunking_.name_bytes, chunking_.size_bytes);
  return {at + header, std::max<Index>(size - (chunking_.size_counts_header ? header : 0), 0)};
}

// Nothing, or nearly the most that 31 or 32 bits hold. SoX has values of its own for AIFF.
bool is_placeholder(Index size) {
  return size == 0 || (size >= 0x7EFF'0000 && size <= 0x7F00'0100) ||
         (size >= 0x7FF0'0000 && size <= 0x8000'0000) ||
         (size >= 0xFFF0'0000 && size <= 0xFFFF'FFFF) || size >= kHugeSize / 2;
}

std::uint64_t unsigned_in(std::string_view bytes, bool big_endian) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    value = value << 8U | static_cast<unsigned char>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  }
  return value;
}

}  // namespace tutti::data
