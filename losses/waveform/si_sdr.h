// Minus the scale-invariant ratio of signal to distortion, in decibels.
#pragma once

#include "losses/waveform/snr.h"

namespace tutti::losses {

std::unique_ptr<Loss> make_si_sdr_loss(const recipe::Table& table);

}  // namespace tutti::losses
