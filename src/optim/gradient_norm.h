// The squared norm of the summed gradient, in double and in a fixed order.
#pragma once

#include <cstdint>

#include "device/stream.h"

namespace tutti::optim {

constexpr Index kNormPiece = 8192;

// All pointers are to device memory.

/// Gives a sum for every kNormPiece values.
void queue_squared_pieces(Stream& stream, const std::int64_t* gradient, Index count,
                          double* pieces);
void queue_sum_of_pieces(Stream& stream, const double* pieces, Index count, double* result);

}  // namespace tutti::optim
