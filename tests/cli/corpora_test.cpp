// clang-format off
#include <cstdio>  // jpeglib.h uses FILE without including it.
#include <jpeglib.h>
// clang-format on

#include "data/image/io/image_file.h"
#include "support/image_bytes.h"
#include "support/images.h"
#include "support/program.h"

namespace tutti::test {
namespace {

/// The block of TOML under that heading of the manual's page.
std::string documented_data(const std::string& heading) {
  const std::string page = read_file(Path(TUTTI_RECIPES) / "../docs/corpora.md", 1 << 20);
  const std::size_t start = page.find("```toml\n", page.find("\n## " + heading)) + 8;
  return page.substr(start, page.find("```", start) - start);
}

class PublicCorpora : public testing::Test {
 protected:
  /// Pair `i` of each split. The formats get its number, and that counted down.
  void write_layout(const std::string& clean, const std::string& noisy, Index channels = 1) {
    for (int i = 0; i < 4; ++i, ++seed) {
      const Samples speech = uniform_noise(2000, seed, 0.3);
      Samples mixture = uniform_noise(2000, 100 + seed, 0.02);
      std::ranges::transform(mixture, speech, mixture.begin(), std::plus());
      for (const auto& [format, side, samples] :
           {std::tuple{clean, "clean", speech}, {noisy, "noisy", mixture}}) {
        const Audio audio{16000, std::vector(channels, samples)};
        folder.write(fmt::format(fmt::runtime(format), i, 9 - i), audio);
        if (seed < 4) folder.write(fmt::format("{}/{}.wav", side, i), audio);
      }
    }
  }

  void write_list(const std::string& name, std::string text, const std::string& row) const {
    for (const int i : {3, 1, 2, 0}) text += fmt::format(fmt::runtime(row), i);
    folder.write(name, text);
  }

  /// The first layout is that of training.
  void expect_as_plain(const std::string& heading) const {
    folder.write(
        "r.toml",
        "task = 'enhance'\nmodel = { type = 'mask', hidden = 4, layers = 1 }\nloss.l1 = {}\n"
        "train = { batch_size = 4, steps = 2 }\n" +
            documented_data(heading));
    const std::string train = "train r.toml --set data.segment_seconds=0.05 --out ";
    ASSERT_TRUE(ended_with(run_tutti(folder, train + "a"), 0));
    ASSERT_TRUE(
        ended_with(run_tutti(folder, train + "b --unset data.train --set data.train.clean=clean "
                                             "--set data.train.noisy=noisy"),
                   0));
    EXPECT_TRUE(folder.read("a/last.safetensors") == folder.read("b/last.safetensors"));
    const Finished scored = run_tutti(folder, "evaluate a --json --save-audio out");
    ASSERT_TRUE(ended_with(scored, 0));
    EXPECT_EQ(scored.json()["examples"], 4);
  }

  ScratchFolder folder;
  int seed = 0;
};

TEST_F(PublicCorpora, VoiceBankDemand) {
  write_layout("clean_trainset_28spk_wav/p226_00{0}.wav",
               "noisy_trainset_28spk_wav/p226_00{0}.wav");
  write_layout("clean_trainset_28spk_wav/p287_00{0}.wav",
               "noisy_trainset_28spk_wav/p287_00{0}.wav");
  write_layout("clean_testset_wav/p232_00{0}.wav", "noisy_testset_wav/p232_00{0}.wav");
  expect_as_plain("VoiceBank-DEMAND");
}

TEST_F(PublicCorpora, DnsChallenge) {
  for (const std::string split : {"training", "datasets/test_set/synthetic/no_reverb"}) {
    write_layout(split + "/clean/clean_fileid_{0}.wav",
                 split + "/noisy/clnsp{1}_wind_snr5_tl-2{1}_fileid_{0}.wav");
  }
  expect_as_plain("DNS-Challenge");
  const std::string score = "score training/clean training/noisy";
  EXPECT_TRUE(ended_with(run_tutti(folder, score), 2, "--pair-by"));
  EXPECT_EQ(run_tutti(folder, score + " --pair-by 'fileid_[0-9]+' --json").json()["snr"],
            run_tutti(folder, "score clean noisy --json").json()["snr"]);
}

TEST_F(PublicCorpora, LibriMix) {
  const std::string root = (folder / "Libri2Mix/wav16k/min").string();
  for (const char* split : {"train-100", "dev", "test"}) {
    const std::string clean = fmt::format("{}/{}/s1/19-{{0}}_26-1.wav", root, split);
    const std::string noisy = fmt::format("{}/{}/mix_single/19-{{0}}_26-1.wav", root, split);
    write_layout(clean, noisy);
    write_list(fmt::format("{}/metadata/mixture_{}_mix_single.csv", root, split),
               "mixture_ID,mixture_path,source_1_path,noise_path,length\n",
               fmt::format("19-{{0}}_26-1,{},{},noise.wav,2000\n", noisy, clean));
  }
  expect_as_plain("LibriMix");
  const std::string input = root + "/test/mix_single/19-0_26-1.wav";
  const std::string before = folder.read(input);
  EXPECT_TRUE(ended_with(
      run_tutti(folder, "evaluate a --overwrite --save-audio " + root + "/test/mix_single"), 2,
      "is an input"));
  EXPECT_TRUE(folder.read(input) == before);
}

TEST_F(PublicCorpora, Musdb) {
  for (const std::string split : {"musdb18hq/train", "musdb18hq/test"}) {
    write_layout(split + "/Band - Song {0}/vocals.wav", split + "/Band - Song {0}/mixture.wav", 2);
    folder.write(split + "/Band - Song 0/drums.wav", Samples(9));
  }
  expect_as_plain("MUSDB18-HQ");
}

TEST_F(PublicCorpora, Kaldi) {
  for (const std::string split : {"train", "dev"}) {
    write_layout("audio/" + split + "/c{0}.wav", "audio/" + split + "/n{0}.wav");
    write_list("data/" + split + "/spk1.scp", "", "s1-{0} audio/" + split + "/c{0}.wav\n");
    write_list("data/" + split + "/wav.scp", "", "s1-{0} audio/" + split + "/n{0}.wav\n");
  }
  expect_as_plain("A Kaldi folder");
  EXPECT_TRUE(exists(folder / "out/s1-3.wav"));
}

TEST_F(PublicCorpora, ARunDoesNotResumeOnOtherSegments) {
  folder.write("long.wav", uniform_noise(8000, 1, 0.3));
  folder.write("t.csv", "id,wav,start,stop\na,long.wav,0.0,0.5\n");
  folder.write("r.toml", R"(task = "enhance"
data = { sample_rate = 8000, segment_seconds = 0.1, train = { clean = "t.csv", noise = "builtin:pink" } }
model = { type = "mask", hidden = 4, layers = 1 }
loss.l1 = {}
train = { batch_size = 2, steps = 4 })");
  ASSERT_TRUE(ended_with(run_tutti(folder, "train r.toml --stop-after 2"), 75));
  folder.write("t.csv", "id,wav,start,stop\na,long.wav,0.5,1.0\n");
  EXPECT_TRUE(ended_with(run_tutti(folder, "train r.toml --resume"), 2, "(samples 4000 to 8000)"));
}

/// Of a picture with one channel, whose values are times `scale`.
std::string grey_jpeg(const Image& image, float scale) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{.err = jpeg_std_error(&errors)};
  jpeg_create_compress(&jpeg);
  unsigned char* start = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &start, &size);
  jpeg.image_width = image.size.width;
  jpeg.image_height = image.size.height;
  jpeg.input_components = 1;
  jpeg.in_color_space = JCS_GRAYSCALE;
  jpeg_set_defaults(&jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  std::vector<JSAMPLE> samples(image.values.size());
  std::ranges::transform(image.values, samples.begin(),
                         [&](float value) { return static_cast<JSAMPLE>(value * scale); });
  for (Index y = 0; y < image.size.height; ++y) {
    JSAMPLE* row = &samples[y * image.size.width];
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  const std::unique_ptr<unsigned char, void (*)(void*)> bytes(start, std::free);
  return {reinterpret_cast<const char*>(start), size};
}

class ImageCorpora : public testing::Test {
 protected:
  Finished run(const std::string& command, const std::string& data) const {
    const bool masks = data.find("masks") != std::string::npos;
    folder.write("r.toml",
                 (masks ? "task = 'segment'\nmodel = { type = 'unet', filters = [2, 2] }\n"
                          "loss.dice = {}\n"
                        : "task = 'classify'\nloss.cross_entropy = {}\n"
                          "model = { type = 'cnn', filters = [2], dense = [2] }\n") +
                     "train = { batch_size = 6, steps = 2 }\n[data]\nsize = 16\n"s + data);
    return run_tutti(folder, command);
  }

  std::string trained(const std::string& data) {
    const std::string out = fmt::format("run{}", ++runs);
    EXPECT_TRUE(ended_with(run("train r.toml --out " + out, data), 0)) << data;
    return folder.read(out + "/last.safetensors");
  }

  ScratchFolder folder;
  int runs = 0;
};

TEST_F(ImageCorpora, IdsAndOneHotColumnsTrainAsPathsAndLabels) {
  write_toy_masks(folder / "train", {.count = 6});
  remove_all(folder / "train/masks");
  const std::array names{"ring", "box", "=1+\x1b[2J"};
  std::string paths = "path,label\n";
  std::string ids = "id,label\n";
  std::string hot = fmt::format(",image,{},{},{}\n", names[0], names[1], names[2]);
  for (int i = 0; i < 6; ++i) {
    paths += fmt::format("train/images/{}.png,{}\n", i, names[i % 3]);
    ids += fmt::format("{},{}\n", i, names[i % 3]);
    hot += fmt::format("{0},images/{0},{1:d}.0,{2},{3:d}\n", i, i % 3 == 0, i % 3 == 1, i % 3 == 2);
  }
  folder.write("paths.csv", paths);
  folder.write("ids.csv", ids);
  folder.write("train/hot.csv", hot);
  const std::string by_id = "train.table = 'ids.csv'\ntrain.path_column = 'id'\n";
  const std::string plain = trained("train.table = 'paths.csv'");
  EXPECT_TRUE(trained(by_id) == plain);
  EXPECT_TRUE(trained("train.table = 'train/hot.csv'") == plain);
  EXPECT_TRUE(contains(run("check r.toml", by_id).out, R"(=1+\x1b[2J (2), box (2), ring (2))"));
  EXPECT_EQ(run("check r.toml --json", by_id).json()["classes"][1], "box");

  folder.write("test/3.png", folder.read("train/images/0.png"));
  EXPECT_TRUE(ended_with(run("check r.toml", by_id), 2, "test/3.png or "));
  EXPECT_TRUE(trained(by_id + "train.images = 'train'") == plain);
  remove(folder / "train/images/3.png");
  EXPECT_TRUE(ended_with(run("check r.toml", by_id), 2, "lie in several folders"));
  EXPECT_TRUE(
      ended_with(run("check r.toml", by_id + "train.images = 'train'"), 2, "no image \"3\""));
}

TEST_F(ImageCorpora, MasksInJpegOrUnderOtherNamesTrainAsPlainOnes) {
  write_toy_masks(folder.path(), {.count = 6});
  for (int i = 0; i < 6; ++i) {
    const Image mask = read_image(folder / fmt::format("masks/{}.png", i), 1);
    folder.write(fmt::format("jpeg/{}_mask.jpg", i), grey_jpeg(mask, 255));
    folder.write(fmt::format("dim/{}.jpg", i), grey_jpeg(mask, 100));
  }
  const auto keys = [](const char* masks) {
    return fmt::format(R"(train = {{ images = 'images', masks = '{}', pair_by = '^\d+' }})", masks);
  };
  EXPECT_TRUE(trained(keys("jpeg")) == trained("train = { images = 'images', masks = 'masks' }"));
  EXPECT_TRUE(ended_with(run("check r.toml", keys("dim")), 2, "other greys than black and white"));
  Image three{{16, 16}, 1, Samples(256)};
  for (int i = 0; i < 256; ++i) three.values[i] = std::floor(static_cast<float>(i) / 86);
  folder.write("jpeg/0_mask.jpg", grey_jpeg(three, 127));
  EXPECT_TRUE(ended_with(run("check r.toml", keys("jpeg")), 2, "other greys than black and white"));
  folder.write("jpeg/0_second.png", folder.read("masks/0.png"));
  EXPECT_TRUE(ended_with(run("check r.toml", keys("jpeg")), 2, "has no single partner"));
}

TEST_F(ImageCorpora, MasksInColoursTrainAsClassNumbers) {
  write_toy_masks(folder.path(), {.count = 6, .classes = 3});
  const std::array<std::vector<int>, 3> colours{{{0, 0, 0}, {0, 128, 0}, {0xAB, 64, 128}}};
  for (int i = 0; i < 6; ++i) {
    const Bitmap mask = read_bitmap(folder / fmt::format("masks/{}.png", i));
    PngParts png{16, std::vector<std::vector<int>>(16), kPngRgb};
    for (int pixel = 0; pixel < 256; ++pixel) {
      std::ranges::copy(colours[mask.samples[pixel]], std::back_inserter(png.rows[pixel / 16]));
    }
    folder.write(fmt::format("drawn/{}.png", i), png_bytes(png));
  }
  const std::string classes = "classes = ['sky', 'tree', 'road']\ntrain.images = 'images'\n";
  const std::string drawn = classes + "train.masks = 'drawn'\n";
  const std::string table = drawn + "[data.colours]\n'#000000' = 0\n'#008000' = 'tree'\n";
  EXPECT_TRUE(trained(table + "'#AB4080' = 'road'") == trained(classes + "train.masks = 'masks'"));
  EXPECT_TRUE(ended_with(run_tutti(folder, "check run1/recipe.toml"), 0));
  EXPECT_TRUE(ended_with(run("check r.toml", drawn), 2, "its class in [data.colours]"));
  EXPECT_TRUE(ended_with(run("check r.toml", table), 2, "has the colour \"#ab4080\""));
  EXPECT_TRUE(ended_with(run("check r.toml", table + "'#ab4080' = 3"), 2, "one of data.classes"));
  EXPECT_TRUE(ended_with(run("check r.toml", table + "road = 2"), 2, "is not a colour"));
}

}  // namespace
}  // namespace tutti::test
