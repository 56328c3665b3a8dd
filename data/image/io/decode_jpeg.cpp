// clang-format off
#include <cstdio>  // jpeglib.h uses FILE without including it.
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <algorithm>
#include <memory>

#include "data/image/io/bitmap.h"

namespace tutti::data {
namespace {

/// libjpeg lets its error handler leave by any means, as long as the decoder is then destroyed.
[[noreturn]] void fail(j_common_ptr jpeg) {
  std::array<char, JMSG_LENGTH_MAX> cause{};
  jpeg->err->format_message(jpeg, cause.data());
  refuse_damaged(*static_cast<const Path*>(jpeg->client_data), "JPEG",
                 jpeg->err->msg_code == JWRN_JPEG_EOF ? "it is cut short" : cause.data());
}

/// On damage, libjpeg only warns and goes on in grey. The listed quirks of cameras lose no pixels.
void on_message(j_common_ptr jpeg, int level) {
  constexpr std::array kHarmless{JWRN_EXTRANEOUS_DATA, JWRN_JFIF_MAJOR, JWRN_NOT_SEQUENTIAL,
                                 JWRN_ADOBE_XFORM};
  if (level < 0 && std::ranges::count(kHarmless, jpeg->err->msg_code) == 0) fail(jpeg);
}

Orientation orientation_of(const jpeg_decompress_struct& jpeg) {
  for (const auto* marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    // XMP uses the same marker.
    if (std::string_view(reinterpret_cast<const char*>(marker->data), marker->data_length)
            .starts_with("Exif")) {
      return orientation_in_exif({marker->data, marker->data_length});
    }
  }
  return {};
}

Colours colours_of(j_decompress_ptr jpeg, const Path& path) {
  if (jpeg->out_color_space == JCS_GRAYSCALE) return Colours::Grey;
  if (jpeg->out_color_space == JCS_RGB) return Colours::Rgb;
  if (jpeg->out_color_space == JCS_CMYK) return Colours::Cmyk;
  refuse_damaged(path, "JPEG", "it is neither grey, RGB nor CMYK");
}

void read_samples(j_decompress_ptr jpeg, Bitmap& bitmap) {
  jpeg_start_decompress(jpeg);
  std::vector<JSAMPLE> row(bitmap.size.width * bitmap.channels);
  bitmap.samples.reserve(row.size() * bitmap.size.height);
  while (jpeg->output_scanline < jpeg->output_height) {
    JSAMPLE* start = row.data();
    jpeg_read_scanlines(jpeg, &start, 1);
    bitmap.samples.insert(bitmap.samples.end(), row.begin(), row.end());
  }
  jpeg_finish_decompress(jpeg);
  if (bitmap.colours != Colours::Cmyk) return;
  // Photoshop stores ink inverted, and other programs follow it.
  for (std::uint16_t& sample : bitmap.samples) sample = 255 - sample;
}

}  // namespace

Bitmap decode_jpeg(std::FILE* file, const Path& path) {
  Path shown = path;
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{.err = jpeg_std_error(&errors), .client_data = &shown};
  errors.error_exit = fail;
  errors.emit_message = on_message;
  const std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> cleanup(
      &jpeg, jpeg_destroy_decompress);
  jpeg_create_decompress(&jpeg);
  jpeg_stdio_src(&jpeg, file);
  jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xFFFF);
  jpeg_read_header(&jpeg, TRUE);
  Bitmap bitmap{.size = {jpeg.image_height, jpeg.image_width},
                .orientation = orientation_of(jpeg),
                .colours = colours_of(&jpeg, path),
                .channels = jpeg.num_components,
                .lossy = true};
  check_pixel_count(bitmap.size, path);
  read_samples(&jpeg, bitmap);
  return bitmap;
}

}  // namespace tutti::data
