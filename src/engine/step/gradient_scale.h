// By how many bits gradients are shifted up before they are rounded to integers. That is none
// unless the optimizer could tell the difference, as Adam can with a tiny eps.
#pragma once

#include "engine/train_options.h"

namespace tutti::engine {

/// As many as the optimizer has use for, if a gradient of this norm leaves room for them.
Index fitting_gradient_shift(const TrainOptions& options, double norm);

}  // namespace tutti::engine
