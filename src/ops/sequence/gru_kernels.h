// One time step of a GRU, over [examples, hidden].
#pragma once

#include "ops/sequence/time_loop_kernels.h"

namespace tutti::ops {

struct GruStep {
  static constexpr bool kForward = true;
  TimeStep step;
  const float* projected;
  const float* input_bias;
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

  TUTTI_KERNEL auto row(Index example) const {
    const Index at = step.at(example);
    return [width = step.width, input = projected + 3 * at, input_biases = input_bias,
            recalled = recurrent + 3 * example * step.width, biases = bias,
            before = previous.before(step).of(example), saved = gates + 4 * at,
            after = hidden + at](Index j) {
      const auto given = [=](Index i) { return input[i] + input_biases[i]; };
      const auto kept = [=](Index i) { return recalled[i] + biases[i]; };
      const float reset = maths::sigmoid(given(j) + kept(j));
      const float update = maths::sigmoid(given(width + j) + kept(width + j));
      const float memory = kept(2 * width + j);
      const float candidate = maths::tanh(given(2 * width + j) + reset * memory);
      saved[j] = reset;
      saved[width + j] = update;
      saved[2 * width + j] = candidate;
      saved[3 * width + j] = memory;
      after[j] = candidate + update * (before[j] - candidate);
    };
  }

  static Index bytes(const Extent& extent) { return bytes_of<float>(12 * extent.count()); }
};
TUTTI_SHARE_KERNEL(GruStep);
TUTTI_SHARE_KERNEL(AllTimeSteps<GruStep, kSmallTeam>);
TUTTI_SHARE_KERNEL(AllTimeSteps<GruStep, kLargeTeam>);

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

  TUTTI_KERNEL auto row(Index example) const {
    const Index at = step.at(example);
    return [width = step.width, saved = gates + 4 * at, before = previous.before(step).of(example),
            d_after = dy + at, carried = d_hidden + example * step.width,
            d_input = d_projected + 3 * at, d_recalled = d_recurrent + 3 * at,
            shifted = shifted_hidden + at](Index j) {
      const float reset = saved[j];
      const float update = saved[width + j];
      const float candidate = saved[2 * width + j];
      const float dh = d_after[j] + carried[j];
      const float d_candidate = dh * (1 - update) * (1 - candidate * candidate);
      d_input[j] = d_recalled[j] = d_candidate * saved[3 * width + j] * reset * (1 - reset);
      d_input[width + j] = d_recalled[width + j] =
          dh * (before[j] - candidate) * update * (1 - update);
      d_input[2 * width + j] = d_candidate;
      d_recalled[2 * width + j] = d_candidate * reset;
      carried[j] = dh * update;
      shifted[j] = before[j];
    };
  }

  static Index bytes(const Extent& extent) { return bytes_of<float>(15 * extent.count()); }
};
TUTTI_SHARE_KERNEL(GruStepBackward);
TUTTI_SHARE_KERNEL(AllTimeSteps<GruStepBackward, kSmallTeam>);
TUTTI_SHARE_KERNEL(AllTimeSteps<GruStepBackward, kLargeTeam>);

}  // namespace tutti::ops
