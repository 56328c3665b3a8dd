#include "data/image/io/image_file.h"

#include <jpeglib.h>
#include <tiffio.h>

#include <map>

#include "core/error.h"
#include "core/random.h"
#include "data/image/io/mask_file.h"
#include "support/image_bytes.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

/// 16 wide and 8 high, with `left` as the colour of the left half and `right` of the other.
std::string jpeg_bytes(const std::vector<JSAMPLE>& left, const std::vector<JSAMPLE>& right,
                       J_COLOR_SPACE space, bool progressive = false) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{.err = jpeg_std_error(&errors)};
  jpeg_create_compress(&jpeg);
  std::vector<unsigned char> file(4096);
  unsigned char* start = file.data();
  unsigned long size = file.size();
  jpeg_mem_dest(&jpeg, &start, &size);
  jpeg.image_width = 16;
  jpeg.image_height = 8;
  jpeg.input_components = static_cast<int>(left.size());
  jpeg.in_color_space = space;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, 100, TRUE);
  jpeg.comp_info[0].h_samp_factor = jpeg.comp_info[0].v_samp_factor = 1;
  if (progressive) jpeg_simple_progression(&jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  std::vector<JSAMPLE> row;
  for (int x = 0; x < 16; ++x) std::ranges::copy(x < 8 ? left : right, std::back_inserter(row));
  JSAMPLE* samples = row.data();
  for (int y = 0; y < 8; ++y) jpeg_write_scanlines(&jpeg, &samples, 1);
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  return {start, start + size};
}

using TiffTags = std::map<std::uint32_t, int>;

class ImageFile : public testing::Test {
 protected:
  // The extension is wrong on purpose.
  Path file(const std::string& bytes) const { return folder.write("x.JPG", bytes); }
  Samples read(const std::string& bytes, Index channels) const {
    return read_image(file(bytes), channels).values;
  }
  std::string refusal(const std::string& bytes) const {
    return message_of<InputError>([&] { read(bytes, 3); });
  }
  Samples mask(const PngParts& parts, const MaskCoding& coding = {}) const {
    return read_mask(file(png_bytes(parts)), coding).values;
  }
  std::string mask_refusal(const PngParts& parts, const MaskCoding& coding = {}) const {
    return message_of<InputError>([&] { mask(parts, coding); });
  }

  /// Two pixels of 8-bit grey in one strip, unless `tags` say otherwise.
  std::string tiff_bytes(TiffTags tags, std::vector<std::string> blocks, int pages = 1) const {
    tags.merge(TiffTags{{TIFFTAG_IMAGEWIDTH, 2},
                        {TIFFTAG_IMAGELENGTH, 1},
                        {TIFFTAG_BITSPERSAMPLE, 8},
                        {TIFFTAG_COMPRESSION, COMPRESSION_LZW},
                        {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
                        {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK}});
    TIFF* tiff = TIFFOpen((folder / "made").c_str(), "wb");
    const auto write =
        tags.contains(TIFFTAG_TILEWIDTH) ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip;
    for (int page = 0; page < pages; ++page) {
      for (const auto& tag : tags) TIFFSetField(tiff, tag.first, tag.second);
      for (std::size_t i = 0; i < blocks.size(); ++i) {
        write(tiff, i, blocks[i].data(), std::ssize(blocks[i]));
      }
      TIFFWriteDirectory(tiff);
    }
    TIFFClose(tiff);
    return folder.read("made");
  }

  std::vector<std::string> one_of_each_format() const {
    return {png_bytes({2, {{1, 2}, {3, 4}}}), jpeg_bytes({9, 9, 9}, {200, 0, 0}, JCS_RGB),
            jpeg_bytes({9}, {200}, JCS_GRAYSCALE, true), tiff_bytes({}, {as_bytes({1, 2})})};
  }

  ScratchFolder folder;
};

TEST_F(ImageFile, EveryKindOfPngGivesTheSameGreys) {
  const std::string palette = png_chunk("PLTE", as_bytes({85, 85, 85, 255, 255, 255}));
  for (const PngParts& parts : std::vector<PngParts>{
           {2, {{255, 85}}},
           {2, {{0b1101'0000}}, kPngGrey, 2},
           {2, {{255, 255, 85, 85}}, kPngGrey, 16},
           {2, {{0, 0, 85, 255}}, kPngGreyAlpha},
           {2, {{255, 255, 255, 85, 85, 85}}, kPngRgb},
           {2, {{9, 0, 200, 0, 85, 85, 85, 255}}, kPngRgba},
           {2, {{0b1000'0000}}, kPngPalette, 1, palette},
           // Clear colours, which a viewer shows as its white ground.
           {2, {{7, 85}}, kPngGrey, 8, png_chunk("tRNS", as_bytes({0, 7}))},
           {2,
            {{1, 2, 3, 85, 85, 85}},
            kPngRgb,
            8,
            png_chunk("tRNS", as_bytes({0, 1, 0, 2, 0, 3}))},
           {2,
            {{0, 1}},
            kPngPalette,
            8,
            png_chunk("PLTE", as_bytes({0, 0, 0, 85, 85, 85})) + png_chunk("tRNS", as_bytes({0}))},
       }) {
    constexpr float kThird = 1.0F / 3;
    EXPECT_EQ(read(png_bytes(parts), 1), (Samples{1, kThird}));
    EXPECT_EQ(read(png_bytes(parts), 3), (Samples{1, 1, 1, kThird, kThird, kThird}));
  }
}

TEST_F(ImageFile, WhatIsPartlyClearMixesWithWhite) {
  EXPECT_TRUE(all_near(read(png_bytes({1, {{255, 0, 102, 51}}, kPngRgba}), 3),
                       Samples{1, 0.8F, 0.88F}, 1e-6));
}

TEST_F(ImageFile, APaletteOfGreysIsReadByItsGreysInAnyOrder) {
  const auto classes = [&](const std::vector<int>& palette, const std::vector<int>& row,
                           const MaskCoding& coding = {}) {
    const PngParts parts{
        std::ssize(row), {row}, kPngPalette, 8, png_chunk("PLTE", as_bytes(palette))};
    return read_mask(folder.write("m.png", png_bytes(parts)), coding).values;
  };
  EXPECT_EQ(classes({255, 255, 255, 0, 0, 0}, {0, 1}), (Samples{1, 0}));
  EXPECT_EQ(classes({255, 255, 255, 0, 0, 0}, {1, 1}), (Samples{0, 0}));
  EXPECT_EQ(classes({0, 0, 0, 255, 255, 255}, {0, 1}), (Samples{0, 1}));
  EXPECT_EQ(classes({2, 2, 2, 0, 0, 0, 1, 1, 1}, {0, 1, 2}, {3}), (Samples{2, 0, 1}));
  // Colours only show the class numbers, even where a mask uses none of them.
  EXPECT_EQ(classes({255, 255, 255, 200, 0, 0}, {0, 0}), (Samples{0, 0}));
  EXPECT_EQ(classes({0, 0, 0, 127, 127, 127, 255, 255, 255}, {0, 2}, {3, 255}), (Samples{0, 2}));
  EXPECT_EQ(classes({0, 0, 0, 255, 255, 255}, {0, 1}, {2, 255}), (Samples{0, 1}));
}

TEST_F(ImageFile, SixteenBitsSurviveAndColourIsWeightedIntoGrey) {
  EXPECT_EQ(read(png_bytes({1, {{1, 2}}, kPngGrey, 16}), 1), Samples{258.0F / 65535});
  EXPECT_TRUE(all_near(read(png_bytes({3, {{255, 0, 0, 0, 255, 0, 0, 0, 255}}, kPngRgb}), 1),
                       Samples{0.299, 0.587, 0.114}, 1e-6));
}

TEST_F(ImageFile, AllEightOrientationsAgreeWithPillow) {
  const std::vector<Samples> upright{{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1},
                                     {4, 5, 6, 1, 2, 3}, {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3},
                                     {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
  for (int number = 1; number <= 8; ++number) {
    const PngParts parts{
        3, {{1, 2, 3}, {4, 5, 6}}, kPngGrey, 8, png_chunk("eXIf", exif_bytes(number))};
    EXPECT_EQ(mask(parts, {7}), upright[number - 1]) << number;
    EXPECT_EQ(read_image(file(png_bytes(parts)), 1).size.width, number < 5 ? 3 : 2);
  }
}

TEST_F(ImageFile, ProgressiveAndCmykJpegsGiveTheSameColours) {
  for (const std::string& bytes : {jpeg_bytes({200, 100, 0}, {0, 0, 51}, JCS_RGB),
                                   jpeg_bytes({200, 100, 0}, {0, 0, 51}, JCS_RGB, true),
                                   jpeg_bytes({200, 100, 0, 255}, {0, 0, 255, 51}, JCS_CMYK)}) {
    const Samples values = read(bytes, 3);
    EXPECT_TRUE(
        all_near(std::span(values).subspan(21, 6), Samples{0.784, 0.392, 0, 0, 0, 0.2}, 0.01));
  }
}

TEST_F(ImageFile, AJpegIsTurnedUprightByItsExifBlock) {
  const std::string block = "Exif\0\0"s + exif_bytes(6);
  std::string bytes = jpeg_bytes({0}, {255}, JCS_GRAYSCALE);
  bytes.insert(2, as_bytes({0xFF, 0xE1, 0, static_cast<int>(block.size()) + 2}) + block);
  const Image image = read_image(file(bytes + "a trailer, as phones add"), 1);
  EXPECT_EQ(image.size, (ImageSize{16, 8}));
  EXPECT_EQ(image.values[7], 0);
  EXPECT_EQ(image.values[120], 1);
}

TEST_F(ImageFile, EveryLayoutOfTiffGivesTheSameGreys) {
  const std::string greys = as_bytes({255, 85});
  const std::string tile = greys + std::string(254, '\0');
  const TiffTags planes{{TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB},
                        {TIFFTAG_SAMPLESPERPIXEL, 3},
                        {TIFFTAG_PLANARCONFIG, PLANARCONFIG_SEPARATE}};
  for (const std::string& bytes : {
           tiff_bytes({}, {greys}),
           tiff_bytes({{TIFFTAG_BITSPERSAMPLE, 16}}, {as_bytes({255, 255, 85, 85})}),
           tiff_bytes({{TIFFTAG_BITSPERSAMPLE, 12}}, {as_bytes({0xFF, 0xF5, 0x55})}),
           tiff_bytes({{TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISWHITE}}, {as_bytes({0, 170})}),
           tiff_bytes({{TIFFTAG_ORIENTATION, 2}}, {as_bytes({85, 255})}),
           tiff_bytes({{TIFFTAG_TILEWIDTH, 16}, {TIFFTAG_TILELENGTH, 16}}, {tile}),
           tiff_bytes(planes, {greys, greys, greys}),
           tiff_bytes({{TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_SEPARATED}, {TIFFTAG_SAMPLESPERPIXEL, 4}},
                      {as_bytes({0, 0, 0, 0, 0, 0, 0, 170})}),
       }) {
    EXPECT_EQ(read(bytes, 1), (Samples{1, 1.0F / 3}));
  }
}

TEST_F(ImageFile, AmbiguousTiffsAreRefusedWithTheCause) {
  EXPECT_TRUE(contains(refusal(tiff_bytes({}, {"ab"}, 2)), "several pages"));
  EXPECT_TRUE(
      contains(refusal(tiff_bytes({{TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_INT}}, {"ab"})), "signed"));
}

TEST_F(ImageFile, AFileCutAnywhereIsRefusedOrLosesNothing) {
  for (const std::string& bytes : one_of_each_format()) {
    const Samples whole = read(bytes, 3);
    for (std::size_t size = 0; size < bytes.size(); size += 3) {
      try {
        EXPECT_EQ(read(bytes.substr(0, size), 3), whole) << size;
      } catch (const InputError& error) {
        EXPECT_TRUE(contains(error.what(), "x.JPG"));
      }
    }
  }
  EXPECT_TRUE(contains(refusal(one_of_each_format()[0].substr(0, 50)), "cut short"));
  EXPECT_TRUE(contains(refusal("<html>"), "not a PNG, JPEG or TIFF"));
}

TEST_F(ImageFile, AChangedByteGivesAnImageOrAnInputError) {
  Random random(1, "damage");
  for (const std::string& whole : one_of_each_format()) {
    for (int trial = 0; trial < 50; ++trial) {
      std::string bytes = whole;
      bytes[random.below(std::ssize(bytes))] = static_cast<char>(random.bits());
      EXPECT_NO_THROW(refusal(bytes));
    }
  }
}

TEST_F(ImageFile, TooManyPixelsAreRefusedFromTheHeader) {
  std::string jpeg = jpeg_bytes({0}, {0}, JCS_GRAYSCALE);
  jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, "\xF0\x01\xF0\x01");
  for (const std::string& bytes : {png_bytes({Index{1} << 30, {{0}}}), jpeg,
                                   tiff_bytes({{TIFFTAG_IMAGEWIDTH, 1 << 30}}, {"ab"})}) {
    EXPECT_TRUE(contains(refusal(bytes), "the limit is 134217728 pixels"));
  }
}

TEST_F(ImageFile, AWrittenPngReadsBackRoundedAndClipped) {
  write_png(folder / "a.png", {{1, 1}, 3, {-1, 0.2, 2}});
  EXPECT_EQ(read_image(folder / "a.png", 3).values, (Samples{0, 0.2, 1}));
  const Image classes{{2, 1}, 1, {3, 200}};
  EXPECT_EQ(read_mask(file(encode_png(classes, 1)), {201}), classes);
}

TEST_F(ImageFile, EveryKindOfBinaryMaskGivesZeroAndOne) {
  const std::string palette = png_chunk("PLTE", as_bytes({9, 9, 9, 128, 0, 0}));
  for (const PngParts& parts : std::vector<PngParts>{
           {2, {{0, 1}}},
           {2, {{0, 255}}},
           {2, {{0b0100'0000}}, kPngGrey, 1},
           {2, {{0, 0, 255, 255}}, kPngGrey, 16},
           {2, {{0, 0, 0, 255, 255, 255}}, kPngRgb},
           {2, {{0, 1}}, kPngPalette, 8, palette},
       }) {
    EXPECT_EQ(mask(parts), (Samples{0, 1}));
  }
}

TEST_F(ImageFile, AMaskHoldsOnlyItsClassesAndTheIgnoredValue) {
  EXPECT_EQ(mask({3, {{0, 2, 255}}}, {3, 255}), (Samples{0, 2, 255}));
  EXPECT_EQ(mask({3, {{0, 1, 255}}}, {2, 255}), (Samples{0, 1, 255}));
  EXPECT_TRUE(contains(mask_refusal({3, {{0, 2, 255}}}, {3}), "data.ignore = 255"));
  EXPECT_TRUE(contains(mask_refusal({3, {{0, 1, 255}}}), "the value 255"));
  EXPECT_TRUE(contains(mask_refusal({3, {{0, 128, 255}}}), "the value 128"));
  EXPECT_TRUE(contains(mask_refusal({1, {{255, 0, 0}}, kPngRgb}), "drawn in colours"));
  EXPECT_TRUE(contains(mask_refusal({2, {{0, 0, 0, 255}}, kPngGreyAlpha}), "transparency"));
}

}  // namespace
}  // namespace tutti::test
