// Keys that several types of layer share.
#pragma once

#include "models/architecture.h"

namespace tutti::models {

/// One number, or [height, width].
ops::Sizes read_sizes(const recipe::Table& table, const char* key, std::optional<Index> fallback,
                      double low = 1);
ops::Padding read_padding(const recipe::Table& table, ops::Sizes kernel, ops::Sizes dilation = 1);

/// An axis is a number, or a name such as "frequency".
std::vector<Index> read_axes(const recipe::Table& table, const char* key,
                             std::optional<std::string> fallback);
Index read_axis(const recipe::Table& table, std::optional<std::string> fallback);

/// As numbers from 0. These throw an InputError for the axis of examples, which must not mix, and
/// for an axis that comes twice.
std::vector<Index> axes_in(Value x, std::vector<Index> axes);
inline Index axis_in(Value x, Index axis) { return axes_in(x, {axis}).front(); }

/// Throws an InputError unless `x` has this many axes between its examples and its channels.
Value of_rank(Value x, Index axes);

}  // namespace tutti::models
