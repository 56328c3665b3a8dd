// What the recurrent operations share: their sizes, and the order in which they visit time.
#pragma once

#include "graph/pass.h"
#include "ops/lstm.h"

namespace tutti {

struct TimeLoop {
  Index examples, time, width;
  Direction direction;
  /// The states before the first step; none for zeros.
  std::vector<Value> start;

  Index position(Index step) const {
    return direction == Direction::Forward ? step : time - 1 - step;
  }

  float* zero_state(Pass& pass) const {
    return pass.zeroed(pass.scratch(examples * width), examples * width);
  }

  const float* first_state(Pass& pass, std::size_t which) const {
    return start.empty() ? zero_state(pass) : pass.read(start[which]);
  }

  /// One product over all steps. `shifted` holds the hidden state that each step began with.
  void weight_gradient(Pass& pass, Value weight, const float* d_gates, const float* shifted) const {
    if (!weight.needs_gradient()) return;
    pass.stream().gemm({.m = weight.extent(0),
                        .n = width,
                        .k = examples * time,
                        .a = {d_gates, weight.extent(0), true},
                        .b = {shifted, width},
                        .c = {pass.input_gradient(weight), width}});
  }
};

}  // namespace tutti
