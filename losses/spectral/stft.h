// The multi-resolution STFT loss: spectral convergence, and distances between magnitudes or
// compressed spectra.
#pragma once

#include <memory>

#include "losses/loss.h"
#include "recipe/table.h"

namespace tutti::losses {

std::unique_ptr<Loss> make_stft_loss(const recipe::Table& table);

}  // namespace tutti::losses
