// Changes the size of images and masks. The outer edges of the old and the new pixels coincide.
#pragma once

#include "data/image/image.h"

namespace tutti::data {

/// When shrinking, the triangle filter widens against aliasing, as in Pillow and torchvision.
Image resize_bilinear(Image image, ImageSize size);

/// Takes the old pixel under the centre of each new one, so no class number is invented.
Image resize_nearest(const Image& image, ImageSize size);

Picture resized(Picture picture, ImageSize size);

}  // namespace tutti::data
