#include "data/image/io/bitmap.h"

#include <libexif/exif-data.h>

#include <memory>

#include "core/error.h"

namespace tutti::data {

Index colour_channels(Colours colours) {
  if (colours == Colours::Cmyk) return 4;
  return colours == Colours::Rgb ? 3 : 1;
}

std::array<Index, 3> colour_at(const Bitmap& bitmap, Index pixel) {
  const std::uint16_t* sample = &bitmap.samples[pixel * bitmap.channels];
  if (bitmap.colours == Colours::Rgb) return {sample[0], sample[1], sample[2]};
  if (bitmap.colours == Colours::Grey) return {sample[0], sample[0], sample[0]};
  if (bitmap.colours == Colours::Palette) {
    const auto& colour = bitmap.palette[sample[0]];
    return {colour[0], colour[1], colour[2]};
  }
  const auto light = [&](Index ink) {
    return ((bitmap.full - ink) * (bitmap.full - sample[3]) + bitmap.full / 2) / bitmap.full;
  };
  return {light(sample[0]), light(sample[1]), light(sample[2])};
}

void check_pixel_count(ImageSize size, const Path& path) {
  if (size.height == 0 || size.width == 0) throw InputError("{} has no pixels", path.string());
  if (size.width > kMaxImagePixels / size.height) {
    throw InputError("{} is {}; the limit is {} pixels, so shrink it or cut it into tiles",
                     path.string(), size_text(size), kMaxImagePixels);
  }
}

Orientation orientation_numbered(Index number) {
  if (number < 1 || number > 8) return {};
  return {.transpose = number >= 5,
          .flip_vertically = number == 3 || number == 4 || number >= 7,
          .flip_horizontally = number == 2 || number == 3 || number == 6 || number == 7};
}

Orientation orientation_in_exif(std::span<const std::uint8_t> block) {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(
      exif_data_new_from_data(block.data(), block.size()), exif_data_unref);
  if (!exif) throw std::bad_alloc();
  const ExifEntry* entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->size < exif_format_get_size(entry->format)) return {};
  const ExifByteOrder order = exif_data_get_byte_order(exif.get());
  if (entry->format == EXIF_FORMAT_SHORT) {
    return orientation_numbered(exif_get_short(entry->data, order));
  }
  // Against the standard, some phones write a long.
  return orientation_numbered(entry->format == EXIF_FORMAT_LONG ? exif_get_long(entry->data, order)
                                                                : 1);
}

void refuse_damaged(const Path& path, std::string_view format, std::string_view cause) {
  throw InputError("cannot read {} as {}: {}; replace the file or leave it out", path.string(),
                   format, cause);
}

}  // namespace tutti::data
