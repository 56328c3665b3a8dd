// The colours of pictures, which their legends share.
#pragma once

#include <array>
#include <string>

#include "core/index.h"

namespace tutti::report {

/// Red, green and blue, from 0 to 1.
using RgbColour = std::array<float, 3>;

/// From black at 0 to pale yellow at 1, getting lighter all the way. A NaN counts as 0.
RgbColour heat_colour(double level);

/// Neighbouring numbers get hues that lie far apart.
RgbColour class_colour(Index number);

/// "#rrggbb".
std::string css_colour(const RgbColour& colour);

}  // namespace tutti::report
