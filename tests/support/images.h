// Seeded toy data sets of images, which a small model learns within a few dozen steps.
#pragma once

#include "core/files.h"
#include "data/image/image.h"
#include "support/parts.h"

namespace tutti::test {

struct ToyImages {
  Index count = 12;
  ImageSize size{16, 16};
  Index channels = 3;
  /// In masks, the background counts as one.
  Index classes = 2;
  std::uint64_t seed = 0;
};

/// `folder`/class0/0.png, class1/1.png and so on in turn: a box on noise, whose brightness tells
/// the class. No flip or turn changes that.
void write_toy_classes(const Path& folder, const ToyImages& options);

/// `folder`/images and `folder`/masks, with the box as the object. Masks of two classes hold 0 and
/// 255; others hold class numbers.
void write_toy_masks(const Path& folder, const ToyImages& options);

}  // namespace tutti::test
