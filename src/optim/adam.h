// Adam, whose weight decay is part of the gradient, and AdamW, whose decay is not.
#pragma once

#include "optim/optimizer.h"

namespace tutti::optim {

std::unique_ptr<UpdateRule> make_adam(const recipe::Table& table);
std::unique_ptr<UpdateRule> make_adamw(const recipe::Table& table);

}  // namespace tutti::optim
