// The copies with which a stream joins, shifts and cuts its blocks [1, time, ...]. They are
// for inference alone.
#pragma once

#include <array>
#include <optional>

#include "graph/graph.h"

namespace tutti::ops {

/// The frames outside [first, end) become `fill`.
struct Edges {
  Length first;
  Length end;
  float fill;
  /// An input of two values, which `feed` gives.
  Value input;

  std::array<float, 2> feed(const LengthValues& lengths) const;
};

struct Splice {
  /// Goes in front.
  std::optional<Value> past;
  /// The frames that are then left out at each end.
  Index front = 0;
  Index back = 0;
  /// Of what remains.
  std::optional<Edges> edges;
};

struct Spliced {
  Value y;
  /// The newest frames, as many as `past` has.
  std::optional<Value> next_past;
};

Spliced splice(Value x, const Splice& how);

/// Leaves out frames at each end.
Value trim(Value x, Index front, Index back);

}  // namespace tutti::ops
