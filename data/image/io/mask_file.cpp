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

MaskColour mask_colour_at(const Bitmap& bitmap, Index pixel) {
  const Index full = bitmap.colours == Colours::Palette ? 255 : bitmap.full;
  Index colour = 0;
  for (const Index light : colour_at(bitmap, pixel)) {
    colour = 256 * colour + (255 * light + full / 2) / full;
  }
  return static_cast<MaskColour>(colour);
}

void check_opaque(const Bitmap& bitmap, const Path& path) {
  const Index colours = colour_channels(bitmap.colours);
  bool only_alpha = bitmap.channels > colours && varies(bitmap, bitmap.channels - 1);
  for (Index c = 0; c < colours; ++c) only_alpha = only_alpha && !varies(bitmap, c);
  if (!only_alpha) return;
  throw InputError(
      "the mask {} is drawn in transparency; save class numbers as grey or palette indices",
      path.string());
}

void check_grey(const Bitmap& bitmap, const Path& path) {
  if (bitmap.colours != Colours::Rgb && bitmap.colours != Colours::Cmyk) return;
  // JPEG tints the edges of a grey picture that was saved in colour.
  const Index tint = bitmap.lossy ? 32 : 0;
  for (Index pixel = 0; pixel < bitmap.size.pixels(); ++pixel) {
    const auto [least, most] = std::ranges::minmax(colour_at(bitmap, pixel));
    if (most - least <= tint && bitmap.colours == Colours::Rgb) continue;
    throw InputError(
        R"(the mask {} is drawn in colours; give each its class in [data.colours], as in "#{:06x}" = 1)",
        path.string(), mask_colour_at(bitmap, pixel));
  }
}

Image classes_of_colours(const Bitmap& bitmap, const Path& path, const MaskCoding& coding) {
  Image mask{bitmap.size, 1, std::vector<float>(bitmap.size.pixels())};
  for (Index pixel = 0; pixel < bitmap.size.pixels(); ++pixel) {
    const MaskColour colour = mask_colour_at(bitmap, pixel);
    const auto known = coding.colours.find(colour);
    if (known == coding.colours.end()) {
      throw InputError(R"(the mask {} has the colour "#{:06x}", which [data.colours] lacks; {})",
                       path.string(), colour,
                       bitmap.lossy ? "JPEG changes colours, so it needs a PNG of the original"
                                    : "add it, or save the mask without smoothing");
    }
    mask.values[pixel] = static_cast<float>(known->second);
  }
  return mask;
}

/// JPEG leaves greys only along an edge. A whole square of them is a third class.
bool has_grey_area(const Bitmap& bitmap) {
  constexpr Index kSide = 5;
  // For each column, the rows in a run that have so many greys up to it.
  std::vector<Index> rows(bitmap.size.width);
  for (Index y = 0; y < bitmap.size.height; ++y) {
    Index run = 0;
    for (Index x = 0; x < bitmap.size.width; ++x) {
      const Index value = bitmap.samples[(y * bitmap.size.width + x) * bitmap.channels];
      run = value >= 32 && value < 224 ? run + 1 : 0;
      rows[x] = run >= kSide ? rows[x] + 1 : 0;
      if (rows[x] >= kSide) return true;
    }
  }
  return false;
}

void split_at_half(Bitmap& bitmap, const Path& path) {
  const Index brightest = std::ranges::max(bitmap.samples);
  if (brightest <= 1) return;
  if (brightest < 128 || has_grey_area(bitmap)) {
    throw InputError(
        "the mask {} is a JPEG of other greys than black and white, so its classes cannot be told "
        "apart; it needs a PNG of the original",
        path.string());
  }
  for (std::uint16_t& sample : bitmap.samples) sample = sample < 128 ? 0 : 255;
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
        "set data.classes and data.ignore to fit, or save it without smoothing",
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
  check_opaque(bitmap, path);
  if (!coding.colours.empty()) {
    return reoriented(classes_of_colours(bitmap, path, coding), bitmap.orientation);
  }
  check_grey(bitmap, path);
  if (bitmap.lossy && coding.classes == 2 && !coding.ignore) split_at_half(bitmap, path);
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
