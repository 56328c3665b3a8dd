// ResNet (He, Zhang, Ren and Sun, 2016), as torchvision and timm build and name it.
#pragma once

#include "models/architecture.h"

namespace tutti::models {

std::unique_ptr<Architecture> make_resnet(const recipe::Table& table);

}  // namespace tutti::models
