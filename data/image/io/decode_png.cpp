#include <png.h>

#include "data/image/io/bitmap.h"

namespace tutti::data {
namespace {

/// libpng lets its error handler throw; the destructor frees all that it holds.
class PngReader {
 public:
  PngReader(std::FILE* file, Path path) : path_(std::move(path)) {
    png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, &path_, fail, [](auto, auto) {});
    info_ = png_create_info_struct(png_);
    if (info_ == nullptr) throw std::bad_alloc();
    png_set_read_fn(png_, file, read);
    // Leaves the refusal to check_pixel_count, which says more.
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;

  Bitmap header() {
    png_read_info(png_, info_);
    Bitmap bitmap{.size = {png_get_image_height(png_, info_), png_get_image_width(png_, info_)},
                  .channels = png_get_channels(png_, info_),
                  .full = (Index{1} << png_get_bit_depth(png_, info_)) - 1};
    check_pixel_count(bitmap.size, path_);
    if (bitmap.channels >= 3) bitmap.colours = Colours::Rgb;
    if (png_get_color_type(png_, info_) == PNG_COLOR_TYPE_PALETTE) {
      bitmap.colours = Colours::Palette;
      png_color* colours = nullptr;
      int count = 0;
      png_get_PLTE(png_, info_, &colours, &count);
      for (const png_color& colour : std::span(colours, count)) {
        bitmap.palette.push_back({colour.red, colour.green, colour.blue});
      }
    }
    read_transparency(bitmap);
    return bitmap;
  }

  std::vector<std::uint16_t> samples(const Bitmap& bitmap) {
    png_set_packing(png_);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    const std::size_t row_bytes = png_get_rowbytes(png_, info_);
    // No file can unpack to more, so this one need not be given the memory.
    constexpr std::size_t kBestRatio = std::size_t{1032} * 8;
    if (row_bytes * bitmap.size.height / kBestRatio > file_size(path_))
      fail(png_, "it is cut short");
    std::vector<png_byte> bytes(row_bytes * bitmap.size.height);
    for (int pass = 0; pass < passes; ++pass) {
      for (std::size_t at = 0; at < bytes.size(); at += row_bytes) {
        png_read_row(png_, &bytes[at], nullptr);
      }
    }
    png_read_end(png_, info_);
    if (bitmap.full <= 255) return {bytes.begin(), bytes.end()};
    std::vector<std::uint16_t> wide(bytes.size() / 2);
    for (std::size_t i = 0; i < wide.size(); ++i) wide[i] = bytes[2 * i] * 256 + bytes[2 * i + 1];
    return wide;
  }

  Orientation orientation() const {
    png_uint_32 count = 0;
    png_byte* bytes = nullptr;
    if (png_get_eXIf_1(png_, info_, &count, &bytes) == 0) return {};
    std::vector<std::uint8_t> block{'E', 'x', 'i', 'f', 0, 0};
    for (const png_byte byte : std::span(bytes, count)) block.push_back(byte);
    return orientation_in_exif(block);
  }

 private:
  void read_transparency(Bitmap& bitmap) const {
    png_byte* alphas = nullptr;
    int count = 0;
    png_color_16* clear = nullptr;
    if (png_get_tRNS(png_, info_, &alphas, &count, &clear) == 0) return;
    if (bitmap.colours == Colours::Palette) {
      bitmap.palette_alpha.assign(alphas, alphas + count);
    } else if (bitmap.colours == Colours::Rgb) {
      bitmap.clear_colour = {clear->red, clear->green, clear->blue};
    } else {
      bitmap.clear_colour = {clear->gray, clear->gray, clear->gray};
    }
  }

  [[noreturn]] static void fail(png_struct* png, const char* cause) {
    refuse_damaged(*static_cast<const Path*>(png_get_error_ptr(png)), "PNG", cause);
  }

  static void read(png_struct* png, png_byte* bytes, std::size_t count) {
    auto* file = static_cast<std::FILE*>(png_get_io_ptr(png));
    if (std::fread(bytes, 1, count, file) != count) fail(png, "it is cut short");
  }

  Path path_;
  png_struct* png_ = nullptr;
  png_info* info_ = nullptr;
};

}  // namespace

Bitmap decode_png(std::FILE* file, const Path& path) {
  PngReader reader(file, path);
  Bitmap bitmap = reader.header();
  bitmap.samples = reader.samples(bitmap);
  // Some programs put the EXIF block after the pixels.
  bitmap.orientation = reader.orientation();
  return bitmap;
}

}  // namespace tutti::data
