// Cross-entropy from logits, as PyTorch's CrossEntropyLoss has it.
#pragma once

#include <memory>

#include "losses/loss.h"
#include "recipe/table.h"

namespace tutti::losses {

std::unique_ptr<Loss> make_cross_entropy_loss(const recipe::Table& table);

}  // namespace tutti::losses
