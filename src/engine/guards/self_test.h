// Known-answer tests of devices and of the links between them. Each failure is a TrainingFault.
#pragma once

#include "device/communicator.h"

namespace tutti::engine {

/// Each replica in `placements` calls this on its own thread, before it connects. It tries a matrix
/// product, a convolution and an FFT there and back. The first also copies a pattern from each
/// device to each other one.
void self_test(std::span<const Placement> placements, const Placement& own);

/// A hash of some rounded results, which differs where libraries or instruction sets change bits.
std::string arithmetic_fingerprint(Device& device);

/// Of two unequal results of Device::choose_algorithms: "its algorithms (A for B, not C for B)".
std::string algorithm_difference(const std::string& own, const std::string& other);

}  // namespace tutti::engine
