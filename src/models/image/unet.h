// U-Net (Ronneberger, Fischer and Brox, 2015), with residual and atrous blocks and attention gates.
#pragma once

#include "models/architecture.h"

namespace tutti::models {

std::unique_ptr<Architecture> make_unet(const recipe::Table& table);

}  // namespace tutti::models
