#include "support/images.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/random.h"
#include "data/image/io/image_file.h"

namespace tutti::test {
namespace {

/// The mask holds `level` within the box. Noise stays below half of a level's brightness.
Picture box_on_noise(const ToyImages& options, Index number, Index level, Index levels) {
  const ImageSize size = options.size;
  Random random(options.seed, "toy image", 0, number);
  const auto half_of = [&](Index whole) {
    const Index count = ceil_div(whole, 2);
    return Range{random.below(whole - count + 1), count};
  };
  const Range rows = half_of(size.height);
  const Range columns = half_of(size.width);
  Picture picture{{size, options.channels, std::vector<float>(size.pixels() * options.channels)},
                  {size, 1, std::vector<float>(size.pixels())}};
  for (Index y = rows.first; y < rows.end(); ++y) {
    std::fill_n(&picture.mask.values[y * size.width + columns.first], columns.count, level);
  }
  random.fill_uniform(picture.image.values, 0, 0.5);
  for (Index i = 0; i < std::ssize(picture.image.values); ++i) {
    float& value = picture.image.values[i];
    value =
        (value + picture.mask.values[i / options.channels]) / (static_cast<float>(levels) + 0.5F);
  }
  return picture;
}

}  // namespace

void write_toy_classes(const Path& folder, const ToyImages& options) {
  for (Index i = 0; i < options.count; ++i) {
    const Index label = i % options.classes;
    write_png(folder / fmt::format("class{}/{}.png", label, i),
              box_on_noise(options, i, label + 1, options.classes).image);
  }
}

void write_toy_masks(const Path& folder, const ToyImages& options) {
  const Index objects = options.classes - 1;
  for (Index i = 0; i < options.count; ++i) {
    const Picture picture = box_on_noise(options, i, 1 + i % objects, objects);
    write_png(folder / fmt::format("images/{}.png", i), picture.image);
    write_png(folder / fmt::format("masks/{}.png", i), picture.mask, objects == 1 ? 255 : 1);
  }
}

}  // namespace tutti::test
