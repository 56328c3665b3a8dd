// Lets an operation on sequences [sequences, steps, channels] run along any axis of a larger
// tensor. Every place along the other axes is a sequence of its own.
#pragma once

#include "graph/onnx.h"

namespace tutti::ops {

/// As a number from 0. Throws an InputError unless it lies between the examples and the channels.
Index sequence_axis(Value x, Index axis, const char* operation);

Value as_sequences(Value x, Index axis);
/// The reverse, to the shape of `like` but for the channels.
Value from_sequences(Value y, Value like, Index axis);

/// The same for ONNX, whose loops want [steps, sequences, channels]. `name` stands for something
/// that has the rank of `like`.
class OnnxSequences {
 public:
  OnnxSequences(Onnx& o, const Onnx::Name& name, Value like, Index axis);
  const Onnx::Name& steps_first() const { return steps_first_; }
  /// For a result with as many steps and sequences.
  Onnx::Name restored(const Onnx::Name& result) const;

 private:
  Onnx& o_;
  std::vector<Index> order_;
  Onnx::Name turned_;
  Onnx::Name steps_first_;
};

}  // namespace tutti::ops
