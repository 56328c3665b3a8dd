// Binary cross-entropy from logits, as PyTorch's BCEWithLogitsLoss has it. With several logits,
// each is set against whether the target is its class.
#pragma once

#include <memory>

#include "losses/loss.h"
#include "recipe/table.h"

namespace tutti::losses {

std::unique_ptr<Loss> make_bce_loss(const recipe::Table& table);

}  // namespace tutti::losses
