#include "data/image/image.h"

#include <fmt/format.h>

#include <algorithm>

namespace tutti::data {

std::string size_text(ImageSize size) {
  return fmt::format("{} wide and {} high", size.width, size.height);
}

Image reoriented(Image image, Orientation orientation) {
  if (orientation == Orientation{}) return image;
  const ImageSize size = orientation.applied_to(image.size);
  Image result{size, image.channels, std::vector<float>(image.values.size())};
  float* out = result.values.data();
  for (Index y = 0; y < size.height; ++y) {
    const Index row = orientation.flip_vertically ? size.height - 1 - y : y;
    for (Index x = 0; x < size.width; ++x) {
      const Index column = orientation.flip_horizontally ? size.width - 1 - x : x;
      const Index from =
          orientation.transpose ? column * size.height + row : row * size.width + column;
      for (Index c = 0; c < image.channels; ++c) *out++ = image.values[from * image.channels + c];
    }
  }
  return result;
}

Image cropped(const Image& image, Range rows, Range columns, float fill) {
  const Index channels = image.channels;
  Image result{{rows.count, columns.count},
               channels,
               std::vector(rows.count * columns.count * channels, fill)};
  const Index left = std::max<Index>(columns.first, 0);
  const Index width = std::min(columns.end(), image.size.width) - left;
  if (width <= 0) return result;
  const Index bottom = std::min(rows.end(), image.size.height);
  for (Index y = std::max<Index>(rows.first, 0); y < bottom; ++y) {
    const Index to = (y - rows.first) * columns.count + left - columns.first;
    std::copy_n(&image.values[(y * image.size.width + left) * channels], width * channels,
                &result.values[to * channels]);
  }
  return result;
}

}  // namespace tutti::data
