// The losses that are the mean of a penalty on each sample's error.
#pragma once

#include <memory>

#include "losses/loss.h"
#include "recipe/table.h"

namespace tutti::losses {

/// Doubles [examples, 1]. Only the estimate gets a gradient.
Value mean_absolute_errors(Value estimate, Value reference);

std::unique_ptr<Loss> make_l1_loss(const recipe::Table& table);
std::unique_ptr<Loss> make_l2_loss(const recipe::Table& table);
std::unique_ptr<Loss> make_huber_loss(const recipe::Table& table);

}  // namespace tutti::losses
