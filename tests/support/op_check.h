// Runs one operation on a device, and checks its gradient.
#pragma once

#include <functional>

#include "graph/graph.h"
#include "support/every_device.h"
#include "support/parts.h"
#include "support/samples.h"

namespace tutti::test {

struct OpCase {
  std::vector<Shape> shapes;
  std::function<Value(const std::vector<Value>&)> build;
  /// Seeded noise within ±1, if left empty.
  std::vector<Samples> inputs;

  std::vector<Samples> values() const;
};

Samples run_op(Device& device, const OpCase& op);
/// Gives the gradient of each input.
std::vector<Samples> run_with_gradients(Device& device, const OpCase& op);

/// The two give the same output and gradients, but for rounding.
void expect_alike(Device& device, const OpCase& op, Device& other_device, const OpCase& other);

/// Checks each input's gradient against central differences along random directions, and the
/// output and gradients, value by value, against the CPU's.
void check_gradients(Device& device, const OpCase& op);

}  // namespace tutti::test
