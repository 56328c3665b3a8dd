// What an operation sees while it runs: its stream, and the memory of its tensors. Asking for a
// tensor is also what keeps it alive, so an operation cannot use memory that it has not declared.
#pragma once

#include "device/device.h"
#include "device/launch.h"
#include "graph/graph.h"

namespace tutti {

class Pass {
 public:
  enum class Use { Data, Gradient, InputGradient, GradientSoFar, OwnSlot, OwnGradientSlot };

  virtual ~Pass() = default;

  virtual Stream& stream() = 0;
  virtual const DeviceTraits& traits() const = 0;
  /// The number of slots in a all-gather buffer.
  virtual Index shards() const = 0;

  /// Of a backward pass: the phase that it belongs to, and whether that has a use for a gradient.
  virtual int phase() const = 0;
  bool needs_gradient(Value value) const {
    return (value.graph().tensors()[value.id()].gradient_phases >> phase() & 1U) != 0;
  }

  template <class Kernel>
  void run(const Kernel& kernel, Extent extent) {
    launch(stream(), kernel, extent);
  }

  /// Of a all-gather buffer, the slots of all shards.
  template <class T = float>
  const T* read(Value value) {
    return static_cast<const T*>(address(value, Use::Data));
  }

  template <class T = float>
  T* write(Value output) {
    return static_cast<T*>(address(output, Use::Data));
  }

  double* own_slot(Value gathered) { return static_cast<double*>(address(gathered, Use::OwnSlot)); }

  /// The all-gather buffer's gradient is then that of all shards, slot by slot.
  double* own_gradient_slot(Value gathered) {
    return static_cast<double*>(address(gathered, Use::OwnGradientSlot));
  }

  template <class T = float>
  const T* gradient(Value output) {
    return static_cast<const T*>(address(output, Use::Gradient));
  }

  /// Memory to overwrite with a share of the input's gradient. Each call gives a new share, and the
  /// plan adds them up.
  template <class T = float>
  T* input_gradient(Value input) {
    return static_cast<T*>(address(input, Use::InputGradient));
  }

  /// For an operation that can add its share to the others itself, which saves a pass over memory.
  struct GradientSum {
    float* data;
    /// Without this, `data` is a new share to overwrite.
    bool accumulate;
  };
  GradientSum input_gradient_sum(Value input) {
    auto* so_far = static_cast<float*>(address(input, Use::GradientSoFar));
    return {so_far != nullptr ? so_far : input_gradient(input), so_far != nullptr};
  }

  /// Gives `input` the gradient of `output` as it is, without a copy.
  virtual void hand_gradient(Value output, Value input) = 0;

  /// Uninitialised, and gone when the operation returns.
  template <class T = float>
  T* scratch(Index count) {
    return static_cast<T*>(scratch_bytes(bytes_of<T>(count)));
  }

  template <class T>
  T* zeroed(T* memory, Index count) {
    stream().zero(memory, bytes_of<T>(count));
    return memory;
  }

 private:
  virtual void* address(Value value, Use use) = 0;
  virtual void* scratch_bytes(Index bytes) = 0;
};

}  // namespace tutti
