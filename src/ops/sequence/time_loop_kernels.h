// What the recurrent kernels share, and a loop over all time steps in one launch.
#pragma once

#include "device/cell.h"
#include "device/divisor.h"

namespace tutti::ops {

/// The rows of a matrix, one for each sequence. After each run of them, `gap` values are left out.
template <class T>
struct ExampleRows {
  T* first;
  Index stride;
  Index gap = 0;
  Divisor by_run{1};
  TUTTI_KERNEL T* of(Index example) const {
    return first + example * stride + by_run.quotient(static_cast<int>(example)) * gap;
  }
};

/// One step in [outer, time, inner, ...], which is visited in either direction. Each pair of an
/// outer and an inner place is a sequence, here called an example.
struct TimeStep {
  Index time;
  Index inner;
  Divisor by_inner;
  Index width;
  bool reversed;
  Index number = 0;

  /// Where the step's row starts in a tensor of `width` values a frame.
  TUTTI_KERNEL Index at(Index example) const {
    const Index outer = by_inner.quotient(static_cast<int>(example));
    return (example + (outer * (time - 1) + (reversed ? time - 1 - number : number)) * inner) *
           width;
  }
  /// Its rows in a tensor with `gates` times as many.
  TUTTI_KERNEL ExampleRows<const float> rows(const float* sequence, Index gates) const {
    return {sequence + gates * at(0), gates * width, gates * width * (time - 1) * inner, by_inner};
  }
};

/// A state that each step leaves to the next.
struct CarriedState {
  /// [examples, width], before the first step.
  const float* first;
  const float* sequence;

  TUTTI_KERNEL ExampleRows<const float> before(TimeStep step) const {
    if (step.number == 0) return {first, step.width};
    --step.number;
    return step.rows(sequence, 1);
  }
};

/// The product between two steps: to = from · weight, or with `accumulate` to += from · weight.
struct StepProduct {
  ExampleRows<const float> from;
  ExampleRows<float> to;
  bool accumulate;
};

/// A narrow layer leaves most of a large team idle, and its many sequences waiting for a place.
constexpr int kSmallTeam = 32;
constexpr int kLargeTeam = 512;

/// A team for each example, which needs no other's results. `Step` is a kernel over
/// [examples, width] that has a `step` and a `product()`. Forward, that product comes before each
/// step; backward, after. The weight [inputs, outputs] is meant to stay in the GPU's cache.
template <class Step, int kThreads>
struct AllTimeSteps {
  static constexpr Form kForm = Form::Rows;
  static constexpr int kTeam = kThreads;
  /// The most outputs that its shared memory holds.
  static constexpr int kMostOutputs = 4 * kTeam;
  Step kernel;
  const float* weight;
  int inputs;
  int outputs;

  template <class Team>
  TUTTI_KERNEL void operator()(Index example, const Team& team) const {
    Step now = kernel;
    const Index time = now.step.time;
    for (Index i = 0; i < time; ++i) {
      now.step.number = Step::kForward ? i : time - 1 - i;
      if (Step::kForward) multiply(now.product(), example, team);
      team.each(now.step.width, now.row(example));
      if (!Step::kForward && now.step.number > 0) multiply(now.product(), example, team);
    }
  }

  template <class Team>
  TUTTI_KERNEL void multiply(const StepProduct& product, Index example, const Team& team) const {
    float* sums = team.template shared<kMostOutputs>();
    const float* from = product.from.of(example);
    const int parts = outputs % 4 == 0 ? multiply_in_parts<Float4>(from, sums, team)
                                       : multiply_in_parts<float>(from, sums, team);
    float* to = product.to.of(example);
    team.each(outputs, [&](Index j) {
      float sum = product.accumulate ? to[j] : 0.0F;
      for (Index part = 0; part < parts; ++part) sum += sums[part * outputs + j];
      to[j] = sum;
    });
  }

  /// The inputs are dealt out among as many parts as keep the team busy. Returns their number.
  template <class V, class Team>
  TUTTI_KERNEL int multiply_in_parts(const float* from, float* sums, const Team& team) const {
    constexpr int kLanes = std::is_same_v<V, float> ? 1 : 4;
    const int cells = outputs / kLanes;
    const int parts = maths::at_most(maths::at_least(kTeam / cells, 1), inputs);
    team.each(Index{parts} * cells, [&](Index item) {
      const int part = static_cast<int>(item) / cells;
      const int column = (static_cast<int>(item) - part * cells) * kLanes;
      V sum = 0.0F;
      // A few rows are loaded before any is used, or each would wait for the cache by itself.
      constexpr int kRows = 8;
      for (int first = part; first < inputs; first += kRows * parts) {
        std::array<V, kRows> rows;
        std::array<float, kRows> factors;
        TUTTI_UNROLL
        for (int i = 0; i < kRows; ++i) {
          const int k = first + i * parts;
          rows[i] = k < inputs ? KernelCell<V, int>{k, column}.load(weight, outputs) : V{0.0F};
          factors[i] = k < inputs ? from[k] : 0.0F;
        }
        TUTTI_UNROLL
        for (int i = 0; i < kRows; ++i) sum = add_product(sum, rows[i], factors[i]);
      }
      KernelCell<V, int>{part, column}.store(sums, outputs, sum);
    });
    return parts;
  }

  Index bytes(const Extent& extent) const {
    return kernel.step.time * Step::bytes({extent.count(), kernel.step.width}) +
           bytes_of<float>(extent.count() * inputs * outputs);
  }
};

}  // namespace tutti::ops
