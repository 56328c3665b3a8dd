// Scores in dB that are means over short frames. Both are undefined for a reference that is silent
// or shorter than one frame.
#pragma once

#include <optional>
#include <span>

#include "core/index.h"

namespace tutti {

/// Each frame's SNR is kept within -10 and 35 dB. Those with a reference of zeros are left out.
std::optional<double> segmental_snr(std::span<const float> reference,
                                    std::span<const float> estimate, Index rate);

/// The root mean square over bins of the difference in level, down to 80 dB below the reference's
/// strongest bin.
std::optional<double> log_spectral_distance(std::span<const float> reference,
                                            std::span<const float> estimate, Index rate);

}  // namespace tutti
