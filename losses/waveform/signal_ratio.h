// The losses that are minus a ratio of signal to distortion, in decibels.
#pragma once

#include <memory>

#include "losses/loss.h"
#include "recipe/table.h"

namespace tutti::losses {

std::unique_ptr<Loss> make_si_sdr_loss(const recipe::Table& table);
std::unique_ptr<Loss> make_snr_loss(const recipe::Table& table);

}  // namespace tutti::losses
