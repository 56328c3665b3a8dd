// Reads segmentation masks as class numbers.
#pragma once

#include <map>
#include <optional>

#include "core/files.h"
#include "data/image/image.h"

namespace tutti::data {

/// 0xRRGGBB.
using MaskColour = std::uint32_t;

/// The values that masks may hold.
struct MaskCoding {
  /// With two, white may stand for class 1.
  Index classes = 2;
  /// Marks pixels that are not scored. It lies above the class numbers, and is passed on as it is.
  std::optional<Index> ignore;
  /// If there are any, masks are drawn in these, and each stands for such a value.
  std::map<MaskColour, Index> colours;
};

/// Upright, with one channel. A palette's indices count, unless its greys are values of `coding`.
/// A JPEG of black and white is split at half.
/// Throws an InputError for a value that `coding` lacks.
Image read_mask(const Path& path, const MaskCoding& coding);

/// Also refuses a mask of another size than the image. Without a `mask`, reads only the image.
Picture read_picture(const Path& image, const Path& mask, Index channels, const MaskCoding& coding);

void check_same_size(const Path& image, ImageSize image_size, const Path& mask,
                     ImageSize mask_size);

}  // namespace tutti::data
