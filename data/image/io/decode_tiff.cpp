#include <tiffio.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "core/error.h"
#include "data/image/io/bitmap.h"

namespace tutti::data {
namespace {

/// libtiff gives 16-bit samples in the machine's order, and packs others from the highest bit down.
std::uint16_t unpack(const std::uint8_t* row, Index position, Index bits) {
  if (bits == 8) return row[position];
  std::uint16_t sample = 0;
  if (bits == 16) {
    std::memcpy(&sample, row + 2 * position, 2);
    return sample;
  }
  for (Index bit = position * bits; bit < (position + 1) * bits; ++bit) {
    sample = sample * 2 + ((row[bit / 8] >> (7 - bit % 8)) & 1);
  }
  return sample;
}

/// Reads the strips or tiles itself, because libtiff's RGBA interface keeps only 8 bits.
class TiffReader {
 public:
  explicit TiffReader(Path path) : path_(std::move(path)) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, &cause_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, &cause_);
    // Without mapping, a file that shrinks meanwhile is an error rather than a signal.
    errno = 0;
    tiff_.reset(TIFFOpenExt(path_.c_str(), "rm", options.get()));
    if (tiff_) return;
    check_system_error(path_, errno);
    damaged();
  }

  Bitmap header() {
    check_single_page();
    Bitmap bitmap{
        .size = {tag<std::uint32_t>(TIFFTAG_IMAGELENGTH), tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH)},
        .orientation = orientation_numbered(tag(TIFFTAG_ORIENTATION)),
        .colours = colours(),
        .channels = tag(TIFFTAG_SAMPLESPERPIXEL)};
    check_pixel_count(bitmap.size, path_);
    const Index bits = tag(TIFFTAG_BITSPERSAMPLE);
    if (bits > 16 || tag(TIFFTAG_SAMPLEFORMAT) != SAMPLEFORMAT_UINT) {
      unsupported("signed, floating-point or 32-bit samples, whose range is unknown");
    }
    bitmap.full = (Index{1} << bits) - 1;
    const Index extra = bitmap.channels - colour_channels(bitmap.colours);
    if (extra < 0 || extra > 1) unsupported(fmt::format("{} bands", bitmap.channels));
    bitmap.alpha = alpha();
    if (bitmap.colours == Colours::Palette) read_palette(bitmap);
    return bitmap;
  }

  void read_samples(Bitmap& bitmap) {
    const ImageSize block = block_size(bitmap.size);
    check_pixel_count(block, path_);
    const Index planes = tag(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? bitmap.channels : 1;
    bitmap.samples.resize(bitmap.size.pixels() * bitmap.channels);
    cause_.clear();
    std::uint32_t number = 0;
    for (Index plane = 0; plane < planes; ++plane) {
      for (Index y = 0; y < bitmap.size.height; y += block.height) {
        for (Index x = 0; x < bitmap.size.width; x += block.width) {
          read_block(number++, {y, std::min(block.height, bitmap.size.height - y)},
                     {x, std::min(block.width, bitmap.size.width - x)},
                     {plane, bitmap.channels / planes}, bitmap);
        }
      }
    }
    if (tag(TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_MINISWHITE) return;
    for (std::size_t i = 0; i < bitmap.samples.size(); i += bitmap.channels) {
      bitmap.samples[i] = bitmap.full - bitmap.samples[i];
    }
  }

 private:
  static int on_error(TIFF* /*tiff*/, void* cause, const char* /*module*/, const char* format,
                      va_list arguments) {
    std::array<char, 256> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    *static_cast<std::string*>(cause) = text.data();
    return 1;
  }

  /// Most warnings are about unknown tags, but those of the JPEG and fax codecs mean lost pixels.
  static int on_warning(TIFF* tiff, void* cause, const char* module, const char* format,
                        va_list arguments) {
    const std::string_view source = module != nullptr ? module : "";
    const bool lossy = source == "JPEGLib" || source.starts_with("Fax");
    return lossy ? on_error(tiff, cause, module, format, arguments) : 1;
  }

  [[noreturn]] void damaged() const {
    refuse_damaged(path_, "TIFF", cause_.empty() ? "it is damaged or cut short" : cause_);
  }

  [[noreturn]] void unsupported(std::string_view what) const {
    throw InputError("{} is a TIFF with {}; save it as grey or RGB with 8 or 16 unsigned bits",
                     path_.string(), what);
  }

  template <class T = std::uint16_t>
  Index tag(std::uint32_t name) const {
    T value = 0;
    if (TIFFGetFieldDefaulted(tiff_.get(), name, &value) == 0) damaged();
    return value;
  }

  /// Previews and the levels of a pyramid are marked as such; any other page would be lost.
  void check_single_page() const {
    if (TIFFLastDirectory(tiff_.get()) != 0) return;
    while (TIFFReadDirectory(tiff_.get()) != 0) {
      if ((tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0) continue;
      throw InputError("{} is a TIFF with several pages; save each as a file of its own",
                       path_.string());
    }
    if (TIFFSetDirectory(tiff_.get(), 0) == 0) damaged();
  }

  Colours colours() const {
    const Index kind = tag(TIFFTAG_PHOTOMETRIC);
    if (kind == PHOTOMETRIC_MINISBLACK || kind == PHOTOMETRIC_MINISWHITE) return Colours::Grey;
    if (kind == PHOTOMETRIC_PALETTE) return Colours::Palette;
    if (kind == PHOTOMETRIC_SEPARATED) return Colours::Cmyk;
    if (kind == PHOTOMETRIC_RGB) return Colours::Rgb;
    if (kind != PHOTOMETRIC_YCBCR || tag(TIFFTAG_COMPRESSION) != COMPRESSION_JPEG ||
        tag(TIFFTAG_PLANARCONFIG) != PLANARCONFIG_CONTIG) {
      unsupported("a colour space such as Lab or YCbCr");
    }
    TIFFSetField(tiff_.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    return Colours::Rgb;
  }

  Alpha alpha() const {
    std::uint16_t count = 0;
    std::uint16_t* kinds = nullptr;
    TIFFGetField(tiff_.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
    if (count == 0 || kinds[0] == EXTRASAMPLE_UNSPECIFIED) return Alpha::Unused;
    return kinds[0] == EXTRASAMPLE_ASSOCALPHA ? Alpha::Premultiplied : Alpha::Straight;
  }

  void read_palette(Bitmap& bitmap) const {
    std::uint16_t* red = nullptr;
    std::uint16_t* green = nullptr;
    std::uint16_t* blue = nullptr;
    if (TIFFGetField(tiff_.get(), TIFFTAG_COLORMAP, &red, &green, &blue) == 0) damaged();
    // Writers widen 8-bit colours by 256 or by 257; the high byte is right for both.
    const auto high = [](std::uint16_t value) { return static_cast<std::uint8_t>(value >> 8U); };
    for (Index i = 0; i <= bitmap.full; ++i) {
      bitmap.palette.push_back({high(red[i]), high(green[i]), high(blue[i])});
    }
  }

  bool tiled() const { return TIFFIsTiled(tiff_.get()) != 0; }

  ImageSize block_size(ImageSize image) const {
    if (tiled()) {
      return {tag<std::uint32_t>(TIFFTAG_TILELENGTH), tag<std::uint32_t>(TIFFTAG_TILEWIDTH)};
    }
    return {std::min(tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), image.height), image.width};
  }

  void read_block(std::uint32_t number, Range rows, Range columns, Range channels, Bitmap& bitmap) {
    TIFF* tiff = tiff_.get();
    const Index row_bytes = tiled() ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff);
    std::vector<std::uint8_t> bytes(row_bytes * rows.count);
    const auto read = tiled() ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    if (read(tiff, number, bytes.data(), std::ssize(bytes)) != std::ssize(bytes)) damaged();
    if (!cause_.empty()) damaged();
    const Index bits = tag(TIFFTAG_BITSPERSAMPLE);
    for (Index y = 0; y < rows.count; ++y) {
      for (Index x = 0; x < columns.count; ++x) {
        const Index pixel = (rows.first + y) * bitmap.size.width + columns.first + x;
        for (Index c = 0; c < channels.count; ++c) {
          bitmap.samples[pixel * bitmap.channels + channels.first + c] =
              unpack(&bytes[y * row_bytes], x * channels.count + c, bits);
        }
      }
    }
  }

  Path path_;
  /// The last error that libtiff reported.
  std::string cause_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

}  // namespace

Bitmap decode_tiff(const Path& path) {
  TiffReader reader(path);
  Bitmap bitmap = reader.header();
  reader.read_samples(bitmap);
  return bitmap;
}

}  // namespace tutti::data
