#include "core/shape.h"

#include <fmt/ranges.h>

#include "core/error.h"

namespace tutti {

Index element_count(const Shape& shape) {
  // Leaves room for byte counts and their sums to stay inside an Index.
  constexpr Index kLimit = Index{1} << 48;
  Index count = 1;
  for (const Index extent : shape) {
    if (extent < 0 || __builtin_mul_overflow(count, extent, &count) || count > kLimit) {
      throw InputError("a tensor of shape {} is too large", to_text(shape));
    }
  }
  return count;
}

std::string to_text(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

}  // namespace tutti
