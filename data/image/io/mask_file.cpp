#include "data/image/io/mask_file.h"

#include <algorithm>

#include "core/error.h"
#include "data/image/io/image_file.h"

namespace tutti::data {
namespace {

bool varies(const Bitmap& bitmap, Index channel) {
  for (Index i = channel; i < std::ssize(bitmap.samples); i += bitmap.channels) {
    if (bitmap.samples[i] != bitmap.samples[channel]) return true;
  }
  return false;
}

void check_grey(const Bitmap& bitmap, const Path& path) {
  bool coloured = bitmap.colours == Colours::Cmyk;
  if (bitmap.colours == Colours::Rgb) {
    for (Index i = 0; i < std::ssize(bitmap.samples) && !coloured; i += bitmap.channels) {
      const std::uint16_t* pixel = &bitmap.samples[i];
      coloured = pixel[0] != pixel[1] || pixel[0] != pixel[2];
    }
  }
  const bool has_alpha = bitmap.channels > colour_channels(bitmap.colours);
  const bool only_alpha = has_alpha && varies(bitmap, bitmap.channels - 1) && !varies(bitmap, 0);
  if (coloured || only_alpha) {
    throw InputError("the mask {} is drawn in {}; save class numbers as grey or palette indices",
                     path.string(), coloured ? "colours" : "transparency");
  }
}

/// Programs that shrink a grey image give it a palette, in any order. Its greys are then the mask,
/// and this puts them in place of the indices. Any other palette only colours class numbers.
void take_greys_from_palette(Bitmap& bitmap, const MaskCoding& coding) {
  std::vector<bool> used(bitmap.palette.size());
  for (Index i = 0; i < std::ssize(bitmap.samples); i += bitmap.channels) {
    used[bitmap.samples[i]] = true;
  }
  for (Index i = 0; i < std::ssize(used); ++i) {
    // An empty mask must be read as the others with its palette are.
    if (!used[i] && i >= coding.classes) continue;
    const auto [red, green, blue] = bitmap.palette[i];
    const bool valid =
        red < coding.classes || red == coding.ignore || (coding.classes == 2 && red == 255);
    const bool repeated =
        std::count(bitmap.palette.begin(), bitmap.palette.begin() + i, bitmap.palette[i]) > 0;
    if (red != green || red != blue || !valid || (used[i] && repeated)) return;
    // Index 1 in white is the foreground, even if 255 is the value to ignore.
    if (red == coding.ignore && i == coding.classes - 1 && bitmap.palette[0][0] == 0) return;
  }
  for (Index i = 0; i < std::ssize(bitmap.samples); i += bitmap.channels) {
    bitmap.samples[i] = bitmap.palette[bitmap.samples[i]][0];
  }
}

[[noreturn]] void refuse_value(const Path& path, Index value, const MaskCoding& coding) {
  if (coding.classes == 2) {
    throw InputError(
        "the mask {} holds the value {}, but a mask of two classes holds 0 and either 1 or 255; "
        "set data.classes and data.ignore to fit, or save it without smoothing or JPEG",
        path.string(), value);
  }
  throw InputError(
      "the mask {} holds the value {}, but the classes are 0 to {}; change data.classes, or set "
      "data.ignore = {} to leave those pixels out",
      path.string(), value, coding.classes - 1, value);
}

}  // namespace

Image read_mask(const Path& path, const MaskCoding& coding) {
  Bitmap bitmap = read_bitmap(path);
  check_grey(bitmap, path);
  if (bitmap.colours == Colours::Palette) take_greys_from_palette(bitmap, coding);
  Image mask{bitmap.size, 1, std::vector<float>(bitmap.size.pixels())};
  // With both 1 and 255 in a file, one of them means something else.
  std::optional<Index> foreground;
  for (Index pixel = 0; pixel < bitmap.size.pixels(); ++pixel) {
    Index value = bitmap.samples[pixel * bitmap.channels];
    if (value == 0 || value == coding.ignore) {
      mask.values[pixel] = static_cast<float>(value);
      continue;
    }
    const bool white = value == 255 || (value == bitmap.full && bitmap.palette.empty());
    if (coding.classes == 2 && (value == 1 || white)) {
      if (!foreground) foreground = value;
      if (value != *foreground) refuse_value(path, std::max(value, *foreground), coding);
      value = 1;
    }
    if (value >= coding.classes) refuse_value(path, value, coding);
    mask.values[pixel] = static_cast<float>(value);
  }
  return reoriented(std::move(mask), bitmap.orientation);
}

void check_same_size(const Path& image, ImageSize image_size, const Path& mask,
                     ImageSize mask_size) {
  if (mask_size == image_size) return;
  throw InputError("the mask {} is {} but {} is {}; they must be the same size", mask.string(),
                   size_text(mask_size), image.string(), size_text(image_size));
}

Picture read_picture(const Path& image, const Path& mask, Index channels,
                     const MaskCoding& coding) {
  Picture picture{read_image(image, channels)};
  if (mask.empty()) return picture;
  picture.mask = read_mask(mask, coding);
  check_same_size(image, picture.image.size, mask, picture.mask.size);
  return picture;
}

}  // namespace tutti::data
