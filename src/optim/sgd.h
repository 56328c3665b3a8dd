// Stochastic gradient descent, with momentum.
#pragma once

#include "optim/optimizer.h"

namespace tutti::optim {

std::unique_ptr<UpdateRule> make_sgd(const recipe::Table& table);

}  // namespace tutti::optim
