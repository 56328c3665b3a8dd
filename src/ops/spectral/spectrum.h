// Works on complex values, whose last axis holds the real parts and then the imaginary parts. The
// real tensors here have half as many channels.
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

/// (re² + im² + lift)^(exponent / 2). The lift keeps the gradient finite in silence.
Value magnitudes(Value spectrum, float exponent, float lift = 1e-12F);

/// Scales each complex value by its own real gain.
Value apply_mask(Value spectrum, Value mask);

/// Both have one shape.
Value complex_multiply(Value a, Value b);
/// Raises the magnitudes to `exponent`, and keeps the phases.
Value compress(Value spectrum, float exponent);
/// From -π to π.
Value phases(Value spectrum);
/// The complex values of these magnitudes and phases.
Value polar(Value magnitude, Value phase);

}  // namespace tutti::ops
