// U-Net (Ronneberger, Fischer and Brox, 2015), with residual and atrous blocks and attention gates.
#pragma once

#include "models/architecture.h"

namespace tutti {

std::unique_ptr<Architecture> make_unet(const Table& table);

}  // namespace tutti
