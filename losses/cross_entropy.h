// Cross-entropy from logits, as PyTorch's CrossEntropyLoss has it.
#pragma once

#include <memory>

#include "losses/loss.h"
#include "recipe/table.h"

namespace tutti {

std::unique_ptr<Loss> make_cross_entropy_loss(const Table& table);

}  // namespace tutti
