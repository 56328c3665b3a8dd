// A plain convolutional classifier.
#pragma once

#include "models/architecture.h"

namespace tutti {

std::unique_ptr<Architecture> make_cnn(const Table& table);

}  // namespace tutti
