// One less the soft Dice coefficient over the global batch, averaged over the foreground classes.
#pragma once

#include <memory>

#include "losses/loss.h"
#include "recipe/table.h"

namespace tutti::losses {

std::unique_ptr<Loss> make_dice_loss(const recipe::Table& table);

}  // namespace tutti::losses
