// ResNet (He, Zhang, Ren and Sun, 2016), as torchvision and timm build and name it.
#pragma once

#include "models/architecture.h"

namespace tutti {

std::unique_ptr<Architecture> make_resnet(const Table& table);

}  // namespace tutti
