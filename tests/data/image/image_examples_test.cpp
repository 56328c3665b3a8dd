#include "data/image/image_examples.h"

#include <fmt/format.h>

#include <future>

#include "data/image/augment/resize.h"
#include "recipe/recipe.h"
#include "support/image_bytes.h"
#include "support/images.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

TEST(Resize, AgreesWithPillow) {
  const Image image{{3, 5}, 1, {0, 7, 6, 8, 2, 10, 10, 2, 8, 6, 7, 0, 7, 6, 8}};
  EXPECT_TRUE(all_near(resize_bilinear(image, {2, 2}).values,
                       Samples{5.90341, 5.77841, 5.59091, 6.40341}, 1e-4));
  EXPECT_TRUE(all_near(
      resize_bilinear(image, {4, 2}).values,
      Samples{4.59091, 5.59091, 6.77841, 5.90341, 6.59091, 6.27841, 4.09091, 6.59091}, 1e-4));
  const Image numbers{{3, 5}, 1, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14}};
  EXPECT_EQ(resize_nearest(numbers, {4, 3}).values,
            (Samples{0, 2, 4, 5, 7, 9, 5, 7, 9, 10, 12, 14}));
}

class Examples : public testing::Test {
 protected:
  Examples() {
    // Image and mask are one file, so each pixel shows where it came from.
    folder.write("same/a.png", png_bytes({2, {{1, 2}, {3, 4}}}));
    write_toy_masks(folder / "toy", {.count = 4, .size = {24, 30}});
  }

  ImageExamples examples(const std::string& keys, Target target, std::uint64_t seed = 1) {
    const ImageOptions options =
        read_image_options(load_recipe(folder.write("r.toml", keys)), target);
    FileIndex files;
    const ImageCorpus corpus = index_images(options, files);
    refuse_problems(corpus.problems);
    cache = std::make_shared<PictureCache>(options.cache_bytes);
    return {corpus.train, corpus.format, options, seed, cache};
  }

  /// Every mask that `augment` makes of the numbered pixels.
  std::set<Samples> outcomes(const std::string& augment, const std::string& size = "2") {
    const ImageExamples all =
        examples("channels = 1\nclasses = 5\nignore = 9\nsize = " + size +
                     "\n[train]\nimages = 'same'\nmasks = 'same'\naugment = " + augment,
                 Target::Mask);
    std::set<Samples> masks;
    for (Index epoch = 0; epoch < 100; ++epoch) {
      const ImageExample example = all.load(epoch, 0);
      Samples light = example.mask;
      for (float& value : light) value = value == 9 ? 0 : value / 255;
      EXPECT_TRUE(size != "2" || all_near(example.pixels, light, 1e-7)) << augment;
      masks.insert(example.mask);
    }
    return masks;
  }

  ScratchFolder folder;
  std::shared_ptr<PictureCache> cache;
};

TEST_F(Examples, ValidationAndPredictionGiveTheSameNormalisedPixels) {
  folder.write("t/a/0.png", png_bytes({1, {{0}}}));
  const Path file = folder.write("t/b/0.png", png_bytes({2, {{255, 0, 51, 255, 0, 51}}, kPngRgb}));
  const std::string keys = "size = 1\nmean = [0.5, 0.5, 0]\nstd = 0.25\n";
  const ImageExamples all = examples(keys + "train.images = 't'", Target::Label);
  EXPECT_EQ(all.load(1).label, 1);
  EXPECT_TRUE(all_near(all.load(1).pixels, Samples{2, -2, 0.8}, 1e-6));
  EXPECT_EQ(all.origin(1), file);
  const ModelInput input = read_model_input(file, read_image_format(parse_recipe(keys, "r")));
  EXPECT_EQ(input.pixels.values, all.load(1).pixels);
  EXPECT_EQ(input.original_size, (ImageSize{1, 2}));
}

TEST_F(Examples, FlipsAndTurnsMoveImageAndMaskAlike) {
  using Masks = std::set<Samples>;
  EXPECT_EQ(outcomes("{ type = 'flip' }"), (Masks{{1, 2, 3, 4}, {2, 1, 4, 3}}));
  EXPECT_EQ(outcomes("{ type = 'flip', direction = 'vertical', probability = 1 }"),
            (Masks{{3, 4, 1, 2}}));
  EXPECT_EQ(outcomes("{ type = 'rotate90' }"),
            (Masks{{1, 2, 3, 4}, {2, 4, 1, 3}, {4, 3, 2, 1}, {3, 1, 4, 2}}));
  EXPECT_EQ(outcomes("[{ type = 'rotate90' }, { type = 'flip' }]").size(), 8U);
  EXPECT_EQ(outcomes("{ type = 'rotate90' }", "[2, 4]"),
            (Masks{{1, 1, 2, 2, 3, 3, 4, 4}, {4, 4, 3, 3, 2, 2, 1, 1}}));
}

TEST_F(Examples, CropsReachEveryPlaceAndPaddingIsIgnored) {
  EXPECT_EQ(outcomes("{ type = 'crop', scale = 0.25 }"),
            (std::set{Samples(4, 1), Samples(4, 2), Samples(4, 3), Samples(4, 4)}));
  const std::set<Samples> shifts = outcomes("{ type = 'crop', padding = 1 }");
  EXPECT_EQ(shifts.size(), 9U);
  EXPECT_TRUE(shifts.contains({9, 9, 9, 1}) && shifts.contains({2, 9, 4, 9}));
  EXPECT_TRUE(outcomes("{ type = 'crop', padding = 3 }").contains(Samples(4, 9)));
}

TEST_F(Examples, NeitherCacheNorThreadsChangeAResult) {
  const auto all_values = [](const ImageExamples& all) {
    Samples values;
    for (Index i = 0; i < 3 * all.size(); ++i) {
      for (const ImageExample& one :
           {all.load(i / all.size(), i % all.size()), all.load(i % all.size())}) {
        values.insert(values.end(), one.pixels.begin(), one.pixels.end());
        values.insert(values.end(), one.mask.begin(), one.mask.end());
      }
    }
    return values;
  };
  for (const char* crop : {"scale = [0.3, 1]", "padding = 2"}) {
    const std::string keys = fmt::format(
        "size = 8\n[train]\nimages = 'toy/images'\nmasks = 'toy/masks'\n"
        "augment = [{{ type = 'rotate90' }}, {{ type = 'crop', {} }}]",
        crop);
    const Samples wanted = all_values(examples("cache_mb = 0\n" + keys, Target::Mask));
    EXPECT_EQ(cache->bytes(), 0);
    EXPECT_NE(all_values(examples(keys, Target::Mask, 2)), wanted);
    const ImageExamples cached = examples(keys, Target::Mask);
    auto other = std::async(std::launch::async, all_values, std::cref(cached));
    EXPECT_EQ(all_values(cached), wanted);
    EXPECT_EQ(other.get(), wanted);
    EXPECT_GT(cache->bytes(), 0);
  }
}

TEST(PictureCache, KeepsWhatFitsAndReadsTheRestAgain) {
  PictureCache cache(10'000);
  int reads = 0;
  for (const char* key : {"a", "b", "c", "a", "b", "c"}) {
    cache.get(key, [&] {
      ++reads;
      return Picture{{{1, 1000}, 1, Samples(1000)}};
    });
  }
  EXPECT_EQ(reads, 4);
  EXPECT_LE(cache.bytes(), 10'000);
}

}  // namespace
}  // namespace tutti::test
