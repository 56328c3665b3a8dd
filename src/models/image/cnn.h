// A plain convolutional classifier.
#pragma once

#include "models/architecture.h"

namespace tutti::models {

std::unique_ptr<Architecture> make_cnn(const recipe::Table& table);

}  // namespace tutti::models
