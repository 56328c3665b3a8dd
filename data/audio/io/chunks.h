// Finds the chunks of a RIFF, AIFF or CAF container, in a file or in a pipe.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "core/index.h"

namespace tutti::data {

/// Gives fewer bytes only at the end.
using ByteReader = std::function<std::string(Range)>;

/// Stands for any larger size, so that sums cannot overflow.
constexpr Index kHugeSize = Index{1} << 60;

/// How a container cuts itself into chunks.
struct Chunking {
  Index first;
  Index name_bytes;
  Index size_bytes;
  Index alignment;
  bool big_endian;
  bool size_counts_header = false;
};

constexpr Chunking kAiff{12, 4, 4, 2, true};

class Chunks {
 public:
  Chunks(ByteReader read, Chunking chunking) : read_(std::move(read)), chunking_(chunking) {}

  /// The body of the first chunk of that name, as its header declares it. Nothing past that header
  /// is read.
  std::optional<Range> find(std::string_view name);
  /// Hands on each name and declared body, until `visit` returns false.
  void for_each(const std::function<bool(const std::string&, Range)>& visit);
  /// If the bytes at `at` have a chunk's name.
  std::optional<Range> body_at(Index at) const;
  Index number(Index at, Index bytes) const;

  /// Whether `find` has passed a chunk of odd size that lacks its byte of padding.
  bool irregular() const { return irregular_; }

 private:
  Range declared_body(Index at) const;

  ByteReader read_;
  Chunking chunking_;
  bool irregular_ = false;
};

/// Whether a size is what programs write when they cannot go back to fill it in.
bool is_placeholder(Index size);

/// The whole number that up to eight bytes stand for.
std::uint64_t unsigned_in(std::string_view bytes, bool big_endian);

}  // namespace tutti::data
