// One time step of a GRU, over [examples, hidden].
#pragma once

#include "ops/sequence/time_loop_kernels.h"

namespace tutti::ops {

struct GruStep {
  static constexpr bool kForward = true;
  TimeStep step;
  const float* projected;
  /// [examples, 3·width]: the previous state times the weight.
  float* recurrent;
  const float* bias;
  CarriedState previous;
  /// 4·width for each step: the three gates, and what the reset gate scaled.
  float* gates;
  float* hidden;

  TUTTI_KERNEL StepProduct product() const {
    return {previous.before(step), {recurrent, 3 * step.width}, false};
  }

  TUTTI_KERNEL void operator()(Index example, Index j) const {
    const Index width = step.width;
    const Index at = step.at(example);
    const float* input = projected + 3 * at + j;
    const auto recalled = [&](Index gate) {
      return recurrent[(3 * example + gate) * width + j] + bias[gate * width + j];
    };
    const float reset = maths::sigmoid(input[0] + recalled(0));
    const float update = maths::sigmoid(input[width] + recalled(1));
    const float memory = recalled(2);
    const float candidate = maths::tanh(input[2 * width] + reset * memory);
    const float before = previous.before(step).of(example)[j];
    float* saved = gates + 4 * at + j;
    saved[0] = reset;
    saved[width] = update;
    saved[2 * width] = candidate;
    saved[3 * width] = memory;
    hidden[at + j] = candidate + update * (before - candidate);
  }

  static Index bytes(const Extent& extent) { return bytes_of<float>(12 * extent.count()); }
};
TUTTI_SHARE_KERNEL(GruStep);
TUTTI_SHARE_KERNEL(AllTimeSteps<GruStep>);

struct GruStepBackward {
  static constexpr bool kForward = false;
  TimeStep step;
  const float* gates;
  CarriedState previous;
  const float* dy;
  /// [examples, width]: what the following step sends back. It is replaced by the part of this
  /// step's that bypasses the weight.
  float* d_hidden;
  float* d_projected;
  float* d_recurrent;
  /// The previous state, lined up with `d_recurrent` for the weight's gradient.
  float* shifted_hidden;

  TUTTI_KERNEL StepProduct product() const {
    return {step.rows(d_recurrent, 3), {d_hidden, step.width}, true};
  }

  TUTTI_KERNEL void operator()(Index example, Index j) const {
    const Index width = step.width;
    const Index at = step.at(example);
    const float* saved = gates + 4 * at + j;
    const float reset = saved[0];
    const float update = saved[width];
    const float candidate = saved[2 * width];
    const float before = previous.before(step).of(example)[j];
    const float dh = dy[at + j] + d_hidden[example * width + j];
    const float d_candidate = dh * (1 - update) * (1 - candidate * candidate);
    const float d_reset = d_candidate * saved[3 * width] * reset * (1 - reset);
    const float d_update = dh * (before - candidate) * update * (1 - update);
    const auto store = [&](float* d, float last) {
      d[0] = d_reset;
      d[width] = d_update;
      d[2 * width] = last;
    };
    store(d_projected + 3 * at + j, d_candidate);
    store(d_recurrent + 3 * at + j, d_candidate * reset);
    d_hidden[example * width + j] = dh * update;
    shifted_hidden[at + j] = before;
  }

  static Index bytes(const Extent& extent) { return bytes_of<float>(15 * extent.count()); }
};
TUTTI_SHARE_KERNEL(GruStepBackward);
TUTTI_SHARE_KERNEL(AllTimeSteps<GruStepBackward>);

}  // namespace tutti::ops
