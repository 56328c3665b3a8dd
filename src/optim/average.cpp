#include "optim/average.h"

#include <cmath>

#include "device/launch.h"
#include "optim/average_kernels.h"

namespace tutti::optim {

void queue_average(Stream& stream, const float* weights, float* average, Index count, double decay,
                   Index number) {
  const double rate = (1 - decay) / (1 - std::pow(decay, number));
  launch(stream, MoveAverage{weights, average, static_cast<float>(rate)}, count);
}

}  // namespace tutti::optim
