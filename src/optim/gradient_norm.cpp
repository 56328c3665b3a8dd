#include "optim/gradient_norm.h"

#include "device/launch.h"
#include "ops/reduce/partial_sums_kernels.h"
#include "optim/gradient_kernels.h"

namespace tutti::optim {

void queue_squared_pieces(Stream& stream, const std::int64_t* gradient, Index count,
                          double* pieces) {
  launch(stream, SumSquaredUnits{gradient, pieces, count, kNormPiece}, ceil_div(count, kNormPiece));
}

void queue_sum_of_pieces(Stream& stream, const double* pieces, Index count, double* result) {
  launch(stream,
         ops::AddPartialSums{.partials = pieces,
                             .means = result,
                             .pieces = count,
                             .k = 1,
                             .stride = 1,
                             .scale = fixed_point::kUnit * fixed_point::kUnit},
         1);
}

}  // namespace tutti::optim
