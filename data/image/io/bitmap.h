// An image as its file stores it: what the decoders give, before it is taken as light or as
// classes.
#pragma once

#include <array>
#include <cstdio>
#include <optional>
#include <span>

#include "core/files.h"
#include "data/image/image.h"

namespace tutti::data {

constexpr Index kMaxImagePixels = Index{1} << 27;

enum class Colours { Grey, Palette, Rgb, Cmyk };

/// What a channel after the colours means.
enum class Alpha { Straight, Premultiplied, Unused };

struct Bitmap {
  /// Before `orientation` is applied.
  ImageSize size;
  Orientation orientation;
  Colours colours = Colours::Grey;
  /// One more than `colours` needs if the last is alpha.
  Index channels = 1;
  /// The sample that stands for full light, or for full ink.
  Index full = 255;
  std::vector<std::array<std::uint8_t, 3>> palette;
  /// Of the palette's first colours; the others are opaque.
  std::vector<std::uint8_t> palette_alpha;
  /// A grey or colour that stands for transparency.
  std::optional<std::array<Index, 3>> clear_colour;
  Alpha alpha = Alpha::Straight;
  /// Whether its samples are only near those that were saved.
  bool lossy = false;
  /// [height, width, channels].
  std::vector<std::uint16_t> samples;
};

Index colour_channels(Colours colours);
/// In steps of `bitmap.full`, or of 255 for a palette.
std::array<Index, 3> colour_at(const Bitmap& bitmap, Index pixel);

/// Throws an InputError for an image without pixels, or with more than the limit.
void check_pixel_count(ImageSize size, const Path& path);

/// From the number that EXIF and TIFF use. Viewers take an invalid one as upright.
Orientation orientation_numbered(Index number);
/// `block` starts with "Exif" and two zero bytes.
Orientation orientation_in_exif(std::span<const std::uint8_t> block);

// `file` is open at its start. Every failure is an InputError that names `path`.
Bitmap decode_png(std::FILE* file, const Path& path);
Bitmap decode_jpeg(std::FILE* file, const Path& path);
Bitmap decode_tiff(const Path& path);

[[noreturn]] void refuse_damaged(const Path& path, std::string_view format, std::string_view cause);

}  // namespace tutti::data
