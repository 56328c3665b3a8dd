// The anti-wrapping phase losses of Ai and Ling, on the spectra of two waveforms.
#pragma once

#include "losses/loss.h"
#include "recipe/table.h"

namespace tutti::losses {

std::unique_ptr<Loss> make_phase_loss(const recipe::Table& table);

}  // namespace tutti::losses
