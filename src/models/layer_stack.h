// A model that the recipe describes layer by layer.
#pragma once

#include "models/architecture.h"

namespace tutti {

std::unique_ptr<Architecture> make_layer_stack(const Table& table);

}  // namespace tutti
