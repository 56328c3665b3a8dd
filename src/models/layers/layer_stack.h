// A model that the recipe describes layer by layer.
#pragma once

#include "models/architecture.h"

namespace tutti::models {

std::unique_ptr<Architecture> make_layer_stack(const recipe::Table& table);

}  // namespace tutti::models
