#include "data/image/io/image_file.h"

#include <png.h>
#include <strings.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "core/error.h"

namespace tutti::data {
namespace {

using std::string_view_literals::operator""sv;  // NOLINT(misc-unused-using-decls)

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

float opacity_at(const Bitmap& bitmap, Index pixel, const std::array<Index, 3>& colour) {
  const std::uint16_t* sample = &bitmap.samples[pixel * bitmap.channels];
  if (sample[0] < bitmap.palette_alpha.size()) return bitmap.palette_alpha[sample[0]] / 255.0F;
  if (colour == bitmap.clear_colour) return 0;
  if (bitmap.channels == colour_channels(bitmap.colours) || bitmap.alpha == Alpha::Unused) return 1;
  return sample[bitmap.channels - 1] / static_cast<float>(bitmap.full);
}

Bitmap decode(const Path& path) {
  // Opening a named pipe would wait for a writer.
  std::error_code unknown;
  if (is_fifo(path, unknown))
    throw InputError("cannot read {}: it is not a regular file", path.string());
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "rbe"));
  std::string start(4, '\0');
  if (file) start.resize(std::fread(start.data(), 1, start.size(), file.get()));
  if (!file || std::ferror(file.get()) != 0 || std::fseek(file.get(), 0, SEEK_SET) != 0) {
    fail_to_read(path);
  }
  if (start == "\x89PNG") return decode_png(file.get(), path);
  if (start.starts_with("\xFF\xD8\xFF")) return decode_jpeg(file.get(), path);
  constexpr std::array kTiffStarts{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv};
  if (std::ranges::count(kTiffStarts, start) > 0) return decode_tiff(path);
  if (start.empty()) throw InputError("{} is empty; replace it or leave it out", path.string());
  throw InputError("{} is not a PNG, JPEG or TIFF image; convert it or leave it out",
                   path.string());
}

}  // namespace

bool has_image_extension(const Path& path) {
  // Those from .bmp on cannot be read, but to pass them over would shrink a data set in silence.
  constexpr std::array kExtensions{".png", ".jpg", ".jpeg", ".jpe",  ".jfif", ".tif", ".tiff",
                                   ".bmp", ".gif", ".webp", ".heic", ".avif", ".pgm", ".ppm"};
  const Path extension = path.extension();
  return std::ranges::any_of(
      kExtensions, [&](const char* known) { return ::strcasecmp(known, extension.c_str()) == 0; });
}

Bitmap read_bitmap(const Path& path) {
  Bitmap bitmap = decode(path);
  if (bitmap.colours != Colours::Palette) return bitmap;
  for (std::size_t i = 0; i < bitmap.samples.size(); i += bitmap.channels) {
    if (bitmap.samples[i] >= bitmap.palette.size()) {
      refuse_damaged(path, "an image", "it uses a colour that its palette lacks");
    }
  }
  return bitmap;
}

Image to_image(const Bitmap& bitmap, Index channels) {
  const float full = bitmap.colours == Colours::Palette ? 255 : static_cast<float>(bitmap.full);
  Image image{bitmap.size, channels, std::vector<float>(bitmap.size.pixels() * channels)};
  for (Index pixel = 0; pixel < bitmap.size.pixels(); ++pixel) {
    const std::array<Index, 3> colour = colour_at(bitmap, pixel);
    const float opacity = opacity_at(bitmap, pixel, colour);
    const float share = bitmap.alpha == Alpha::Premultiplied ? 1 : opacity;
    const auto on_white = [&](float light) {
      return std::min(light / full * share + (1 - opacity), 1.0F);
    };
    if (channels == 1) {
      // The weights of ITU-R 601. As whole numbers, they leave a grey that was saved as RGB exact.
      const Index luma = 299 * colour[0] + 587 * colour[1] + 114 * colour[2];
      image.values[pixel] = on_white(static_cast<float>(static_cast<double>(luma) / 1000));
    } else {
      for (Index c = 0; c < 3; ++c)
        image.values[3 * pixel + c] = on_white(static_cast<float>(colour[c]));
    }
  }
  return reoriented(std::move(image), bitmap.orientation);
}

Image read_image(const Path& path, Index channels) { return to_image(read_bitmap(path), channels); }

std::string encode_png(const Image& image, float scale) {
  std::vector<png_byte> bytes(image.values.size());
  std::ranges::transform(image.values, bytes.begin(), [&](float value) {
    return static_cast<png_byte>(std::lround(std::clamp(value * scale, 0.0F, 255.0F)));
  });
  png_image png{.version = PNG_IMAGE_VERSION,
                .width = static_cast<png_uint_32>(image.size.width),
                .height = static_cast<png_uint_32>(image.size.height),
                .format = image.channels == 3 ? png_uint_32{PNG_FORMAT_RGB} : PNG_FORMAT_GRAY};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string file(size, '\0');
  if (png_image_write_to_memory(&png, file.data(), &size, 0, bytes.data(), 0, nullptr) == 0) {
    throw Error("cannot encode a PNG that is {}: {}", size_text(image.size), png.message);
  }
  file.resize(size);
  return file;
}

void write_png(const Destination& to, const Image& image, float scale) {
  write_file(to, encode_png(image, scale));
}

}  // namespace tutti::data
