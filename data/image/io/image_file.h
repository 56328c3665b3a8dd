// Reads PNG, JPEG and TIFF files, told apart by their content, and writes PNG files. Every failure
// to read is an InputError that names the file.
#pragma once

#include "data/image/io/bitmap.h"

namespace tutti::data {

bool has_image_extension(const Path& path);

Bitmap read_bitmap(const Path& path);

/// Upright, from 0 to 1, with 1 or 3 `channels`. What is transparent lies on white. Gamma and
/// colour profiles are ignored.
Image to_image(const Bitmap& bitmap, Index channels);
Image read_image(const Path& path, Index channels);

/// 8-bit grey or RGB, from each value times `scale`: 255 for light, 1 for class numbers.
std::string encode_png(const Image& image, float scale = 255);
/// All or nothing.
void write_png(const Destination& to, const Image& image, float scale = 255);

}  // namespace tutti::data
