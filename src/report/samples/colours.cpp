#include "report/samples/colours.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tutti::report {

RgbColour heat_colour(double level) {
  constexpr std::array<RgbColour, 5> kStops{{{0.0F, 0.0F, 0.04F},
                                             {0.27F, 0.08F, 0.47F},
                                             {0.72F, 0.2F, 0.45F},
                                             {0.98F, 0.55F, 0.25F},
                                             {1.0F, 0.98F, 0.75F}}};
  const float place = level > 0 ? 4 * static_cast<float>(std::min(level, 1.0)) : 0;
  const int below = std::min(static_cast<int>(place), 3);
  RgbColour colour{};
  for (int c = 0; c < 3; ++c) {
    colour[c] =
        std::lerp(kStops[below][c], kStops[below + 1][c], place - static_cast<float>(below));
  }
  return colour;
}

RgbColour class_colour(Index number) {
  // In steps of the golden angle, from red at class 1.
  const double hue = static_cast<double>(number - 1) / std::numbers::phi;
  RgbColour colour{};
  for (int c = 0; c < 3; ++c) {
    colour[c] = static_cast<float>(0.5 + 0.5 * std::cos(2 * std::numbers::pi * (hue - c / 3.0)));
  }
  return colour;
}

std::string css_colour(const RgbColour& colour) {
  return fmt::format("#{:02x}{:02x}{:02x}", std::lround(255 * colour[0]),
                     std::lround(255 * colour[1]), std::lround(255 * colour[2]));
}

}  // namespace tutti::report
