// Images in memory, and the changes that only move their pixels.
#pragma once

#include <string>
#include <vector>

#include "core/index.h"

namespace tutti::data {

struct ImageSize {
  Index height = 0;
  Index width = 0;

  Index pixels() const { return height * width; }
  bool operator==(const ImageSize&) const = default;
};

/// "640 wide and 480 high", since a bare pair is read either way round.
std::string size_text(ImageSize size);

struct Image {
  ImageSize size;
  Index channels = 1;
  /// [height, width, channels]: light from 0 to 1, or a mask's class numbers.
  std::vector<float> values;

  bool operator==(const Image&) const = default;
};

/// An image with its mask, which is empty when classifying.
struct Picture {
  Image image;
  Image mask;
};

/// One of the eight ways to turn and mirror a rectangle. The transposition comes first.
struct Orientation {
  bool transpose = false;
  bool flip_vertically = false;
  bool flip_horizontally = false;

  ImageSize applied_to(ImageSize size) const {
    return transpose ? ImageSize{size.width, size.height} : size;
  }
  bool operator==(const Orientation&) const = default;
};

Image reoriented(Image image, Orientation orientation);

/// The window may reach over the edges; what lies beyond them is `fill`.
Image cropped(const Image& image, Range rows, Range columns, float fill);

}  // namespace tutti::data
