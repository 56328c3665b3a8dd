// CleanUNet (Kong, Ping, Dantrey and Catanzaro, 2022), under the parameter names of its authors.
#pragma once

#include "models/architecture.h"

namespace tutti::models {

std::unique_ptr<Architecture> make_cleanunet(const recipe::Table& table);

}  // namespace tutti::models
