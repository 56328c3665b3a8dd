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

  TUTTI_KERNEL auto row(Index example) const {
    const Index at = step.at(example);
    return [width = step.width, given = projected + 4 * at,
            recalled = recurrent + 4 * example * step.width,
            before = previous_cell.before(step).of(example), saved = gates + 4 * at,
            cells = cell + at, after = hidden + at](Index j) {
      const auto sum = [=](Index gate) {
        return given[gate * width + j] + recalled[gate * width + j];
      };
      const float input = maths::sigmoid(sum(0));
      const float forget = maths::sigmoid(sum(1));
      const float candidate = maths::tanh(sum(2));
      const float output = maths::sigmoid(sum(3));
      const float c = forget * before[j] + input * candidate;
      saved[j] = input;
      saved[width + j] = forget;
      saved[2 * width + j] = candidate;
      saved[3 * width + j] = output;
      cells[j] = c;
      after[j] = output * maths::tanh(c);
    };
  }

  static Index bytes(const Extent& extent) { return bytes_of<float>(15 * extent.count()); }
};
TUTTI_SHARE_KERNEL(LstmStep);
TUTTI_SHARE_KERNEL(AllTimeSteps<LstmStep, kSmallTeam>);
TUTTI_SHARE_KERNEL(AllTimeSteps<LstmStep, kLargeTeam>);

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

  TUTTI_KERNEL auto row(Index example) const {
    const Index at = step.at(example);
    const Index own = example * step.width;
    return [width = step.width, saved = gates + 4 * at, cells = cell + at, d_after = dy + at,
            sent_back = d_hidden + own, carried = d_cell + own, d = d_gates + 4 * at,
            cell_before = previous_cell.before(step).of(example),
            before = previous_hidden.before(step).of(example),
            shifted = shifted_hidden + at](Index j) {
      const float input = saved[j];
      const float forget = saved[width + j];
      const float candidate = saved[2 * width + j];
      const float output = saved[3 * width + j];
      const float squashed = maths::tanh(cells[j]);
      const float dh = d_after[j] + sent_back[j];
      const float dc = carried[j] + dh * output * (1 - squashed * squashed);
      d[j] = dc * candidate * input * (1 - input);
      d[width + j] = dc * cell_before[j] * forget * (1 - forget);
      d[2 * width + j] = dc * input * (1 - candidate * candidate);
      d[3 * width + j] = dh * squashed * output * (1 - output);
      carried[j] = dc * forget;
      shifted[j] = before[j];
    };
  }

  static Index bytes(const Extent& extent) { return bytes_of<float>(16 * extent.count()); }
};
TUTTI_SHARE_KERNEL(LstmStepBackward);
TUTTI_SHARE_KERNEL(AllTimeSteps<LstmStepBackward, kSmallTeam>);
TUTTI_SHARE_KERNEL(AllTimeSteps<LstmStepBackward, kLargeTeam>);

}  // namespace tutti::ops
