// One time step of an LSTM, over [examples, hidden].
#pragma once

#include "ops/sequence/time_loop_kernels.h"

namespace tutti::ops {

struct LstmStep {
  static constexpr bool kForward = true;
  TimeStep step;
  const float* projected;
  /// [examples, 4·width]: the previous hidden state times the weight.
  float* recurrent;
  CarriedState previous_hidden;
  CarriedState previous_cell;
  float* gates;
  float* cell;
  float* hidden;

  TUTTI_KERNEL StepProduct product() const {
    return {previous_hidden.before(step), {recurrent, 4 * step.width}, false};
  }

  TUTTI_KERNEL void operator()(Index example, Index j) const {
    const Index width = step.width;
    const Index at = step.at(example);
    const auto sum = [&](Index gate) {
      return projected[4 * at + gate * width + j] + recurrent[(4 * example + gate) * width + j];
    };
    const float input = maths::sigmoid(sum(0));
    const float forget = maths::sigmoid(sum(1));
    const float candidate = maths::tanh(sum(2));
    const float output = maths::sigmoid(sum(3));
    const float c = forget * previous_cell.before(step).of(example)[j] + input * candidate;
    float* saved = gates + 4 * at + j;
    saved[0] = input;
    saved[width] = forget;
    saved[2 * width] = candidate;
    saved[3 * width] = output;
    cell[at + j] = c;
    hidden[at + j] = output * maths::tanh(c);
  }

  static Index bytes(const Extent& extent) { return bytes_of<float>(15 * extent.count()); }
};
TUTTI_SHARE_KERNEL(LstmStep);
TUTTI_SHARE_KERNEL(AllTimeSteps<LstmStep>);

struct LstmStepBackward {
  static constexpr bool kForward = false;
  TimeStep step;
  const float* gates;
  const float* cell;
  CarriedState previous_hidden;
  CarriedState previous_cell;
  const float* dy;
  /// [examples, width]: what the following step sends back. `d_cell` is replaced for the next call.
  float* d_hidden;
  float* d_cell;
  float* d_gates;
  /// The previous hidden state, lined up with `d_gates` for the weight's gradient.
  float* shifted_hidden;

  TUTTI_KERNEL StepProduct product() const {
    return {step.rows(d_gates, 4), {d_hidden, step.width}, false};
  }

  TUTTI_KERNEL void operator()(Index example, Index j) const {
    const Index width = step.width;
    const Index at = step.at(example);
    const float* saved = gates + 4 * at + j;
    const float input = saved[0];
    const float forget = saved[width];
    const float candidate = saved[2 * width];
    const float output = saved[3 * width];
    const float squashed = maths::tanh(cell[at + j]);
    const float dh = dy[at + j] + d_hidden[example * width + j];
    const float dc = d_cell[example * width + j] + dh * output * (1 - squashed * squashed);
    float* d = d_gates + 4 * at + j;
    d[0] = dc * candidate * input * (1 - input);
    d[width] = dc * previous_cell.before(step).of(example)[j] * forget * (1 - forget);
    d[2 * width] = dc * input * (1 - candidate * candidate);
    d[3 * width] = dh * squashed * output * (1 - output);
    d_cell[example * width + j] = dc * forget;
    shifted_hidden[at + j] = previous_hidden.before(step).of(example)[j];
  }

  static Index bytes(const Extent& extent) { return bytes_of<float>(16 * extent.count()); }
};
TUTTI_SHARE_KERNEL(LstmStepBackward);
TUTTI_SHARE_KERNEL(AllTimeSteps<LstmStepBackward>);

}  // namespace tutti::ops
