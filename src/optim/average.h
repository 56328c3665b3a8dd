// A moving average of the weights, which validation and model files take in their place.
#pragma once

#include "device/stream.h"

namespace tutti::optim {

/// After accepted step `number`, the average weighs step i by decay^(number - i), and nothing else:
/// the random start leaves no trace. Both arrays are on the device.
void queue_average(Stream& stream, const float* weights, float* average, Index count, double decay,
                   Index number);

}  // namespace tutti::optim
