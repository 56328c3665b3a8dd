// The one integer type for sizes, counts and positions, and its rounding rules.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tutti {

using Index = std::int64_t;

/// A float holds every whole number up to this.
constexpr Index kMaxFloatIndex = Index{1} << 24;

/// For `a` >= 0 and `b` > 0.
constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index multiple) { return ceil_div(a, multiple) * multiple; }

template <class T>
constexpr Index bytes_of(Index count) {
  return count * static_cast<Index>(sizeof(T));
}

/// The half-open run [first, first + count).
struct Range {
  Index first = 0;
  Index count = 0;

  constexpr Index end() const { return first + count; }

  /// Piece `index` of `pieces` contiguous ones. Earlier pieces take the remainder.
  constexpr Range piece(Index index, Index pieces) const {
    const Index base = count / pieces;
    const Index extra = count % pieces;
    return {first + index * base + (index < extra ? index : extra), base + (index < extra ? 1 : 0)};
  }

  bool operator==(const Range&) const = default;
};

}  // namespace tutti
