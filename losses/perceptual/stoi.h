// One less STOI, the short-time objective intelligibility of Taal and others, with its gradient.
#pragma once

#include "losses/loss.h"
#include "recipe/table.h"

namespace tutti::losses {

std::unique_ptr<Loss> make_stoi_loss(const recipe::Table& table);

/// Takes envelopes [examples, frames, bands], and the reference's power [examples, frames, 1]. Of
/// the loud frames, each run of 30 in each band gives its clipped correlation, and a one to count
/// it by: [examples, frames·bands, 2], with zeros where there is no run.
Value segment_correlations(Value estimate, Value reference, Value power);

}  // namespace tutti::losses
