// Builds image files for tests, without the code that reads or writes them in tutti.
#pragma once

#include <string>
#include <vector>

#include "core/index.h"
#include "support/parts.h"

namespace tutti::test {

std::string as_bytes(const std::vector<int>& values);
std::string big_endian(Index value);

enum PngColours { kPngGrey = 0, kPngRgb = 2, kPngPalette = 3, kPngGreyAlpha = 4, kPngRgba = 6 };

struct PngParts {
  Index width = 0;
  /// The packed bytes of each row.
  std::vector<std::vector<int>> rows;
  PngColours colours = kPngGrey;
  int bits = 8;
  /// From `png_chunk`, to stand before the pixels.
  std::string chunks;
};

std::string png_chunk(const std::string& type, const std::string& content);
std::string png_bytes(const PngParts& parts);

/// A big-endian EXIF block with just this tag.
std::string exif_bytes(int orientation);

std::string idx_bytes(const std::vector<Index>& shape, const std::vector<int>& values);

}  // namespace tutti::test
