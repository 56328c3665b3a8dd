#include "report/samples/class_pictures.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/image/augment/resize.h"
#include "report/samples/colours.h"

namespace tutti::report {
namespace {

bool on_outline(const data::Image& mask, Index y, Index x) {
  const Index width = mask.size.width;
  const Index at = y * width + x;
  const auto differs = [&](Index offset) { return mask.values[at + offset] != mask.values[at]; };
  return (x > 0 && differs(-1)) || (x + 1 < width && differs(1)) || (y > 0 && differs(-width)) ||
         (y + 1 < mask.size.height && differs(width));
}

}  // namespace

data::Image overlay(const data::Image& image, const data::Image& mask) {
  data::Image result{image.size, 3, std::vector<float>(3 * image.size.pixels())};
  for (Index at = 0; at < image.size.pixels(); ++at) {
    const Index y = at / image.size.width;
    const Index x = at % image.size.width;
    const auto pixel = image.values.begin() + at * image.channels;
    const float grey =
        std::accumulate(pixel, pixel + image.channels, 0.0F) / static_cast<float>(image.channels);
    RgbColour tint{};
    float cover = 0;
    if (mask.values[at] > 0) {
      tint = class_colour(static_cast<Index>(mask.values[at]));
      cover = on_outline(mask, y, x) ? 1.0F : 0.5F;
    } else if (mask.values[at] < 0) {
      tint.fill((x + y) % 8 < 4 ? 1.0F : 0.0F);
      cover = 0.5F;
    }
    for (int c = 0; c < 3; ++c) result.values[3 * at + c] = std::lerp(grey, tint[c], cover);
  }
  return result;
}

data::Image confusion_picture(std::span<const evaluate::Confusion> cells, Index classes) {
  constexpr Index kMaxSide = 512;
  const Index side = std::min(classes, kMaxSide);
  const std::vector<Index> totals = row_totals(cells, classes);
  std::vector<double> shares(side * side);
  for (const evaluate::Confusion& cell : cells) {
    double& share = shares[cell.truth * side / classes * side + cell.predicted * side / classes];
    share =
        std::max(share, static_cast<double>(cell.count) / static_cast<double>(totals[cell.truth]));
  }
  data::Image image{{side, side}, 3, {}};
  for (const double share : shares) {
    // The root lifts the rare mistakes out of the black.
    const RgbColour colour = heat_colour(std::sqrt(share));
    image.values.insert(image.values.end(), colour.begin(), colour.end());
  }
  const Index enlarged = kMaxSide / side * side;
  return data::resize_nearest(image, {enlarged, enlarged});
}

std::vector<Index> row_totals(std::span<const evaluate::Confusion> cells, Index classes) {
  std::vector<Index> totals(classes);
  for (const evaluate::Confusion& cell : cells) totals[cell.truth] += cell.count;
  return totals;
}

}  // namespace tutti::report
