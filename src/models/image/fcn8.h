// FCN-8s (Long, Shelhamer and Darrell, 2015), on a VGG-16 encoder with batch norm.
#pragma once

#include "models/architecture.h"

namespace tutti::models {

std::unique_ptr<Architecture> make_fcn8(const recipe::Table& table);

}  // namespace tutti::models
