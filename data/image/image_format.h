// What an image model takes and tells apart: the part of [data] that its model file keeps.
#pragma once

#include "data/image/image.h"
#include "recipe/table.h"

namespace tutti::data {

constexpr Index kMaxImageSide = 8192;
constexpr Index kMaxClasses = 65536;

struct ImageFormat {
  ImageSize size;
  Index channels = 3;
  /// One for each channel.
  std::vector<double> mean;
  std::vector<double> std;
  /// A count gives "0", "1" and so on. Empty for binary masks, or until the data has been indexed.
  std::vector<std::string> classes;

  bool operator==(const ImageFormat&) const = default;
};

/// Needs no split, and lets the other keys of an image recipe be.
ImageFormat read_image_format(const recipe::Table& data);

/// The lines of a [data] table, without its heading, that `read_image_format` reads back.
std::string to_toml(const ImageFormat& format);

/// (value - mean) / std.
Image normalised(Image image, const ImageFormat& format);

/// The picture that a model's input shows: the reverse of `normalised`.
Image picture_of(std::vector<float> pixels, const ImageFormat& format);

struct ModelInput {
  /// Normalised, of the format's size.
  Image pixels;
  /// Upright.
  ImageSize original_size;
};

/// Gives the same pixels as validation does.
ModelInput read_model_input(const Path& path, const ImageFormat& format);

}  // namespace tutti::data
