// Short-time objective intelligibility (Taal, Hendriks, Heusdens and Jensen, 2011) and its extended
// form (Jensen and Taal, 2016).
#pragma once

#include <optional>
#include <span>

#include "core/index.h"

namespace tutti {

/// Both are undefined unless the reference has 30 frames of speech, about 0.4 s.
struct Intelligibility {
  std::optional<double> stoi;
  std::optional<double> estoi;
};

Intelligibility intelligibility(std::span<const float> reference, std::span<const float> estimate,
                                Index rate);

}  // namespace tutti
