// Bad files and input past the limits, as the commands meet them.
#include <fmt/format.h>

#include "support/audio_bytes.h"
#include "support/images.h"
#include "support/program.h"
#include "support/training.h"

namespace tutti::test {
namespace {

constexpr const char* kSkip = " --set data.on_error=skip";

std::string repeated(const std::string& text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

TEST(BadData, AudioStopsTrainingOrIsSkippedAsIfItWereNotThere) {
  const ScratchFolder folder;
  write_ragged_recipe(folder);
  ASSERT_TRUE(ended_with(run_tutti(folder, "train ragged.toml --out clean"), 0));
  const std::string good = folder.read("train/clean/2.wav");
  for (const std::string name : {"cut", "empty", "nan", "short", "single"}) {
    folder.write("train/clean/" + name + ".wav", good);
  }
  folder.write("train/noisy/cut.wav", good.substr(0, 300));
  folder.write("train/noisy/empty.wav", "");
  folder.write("train/noisy/nan.wav", Samples{0, NAN, 0});
  folder.write("train/noisy/short.wav", Samples(5, 0.5));

  const Finished checked = run_tutti(folder, "check ragged.toml --json");
  EXPECT_TRUE(ended_with(checked, 2, "has 5 problems"));
  EXPECT_TRUE(
      ended_with(run_tutti(folder, "train ragged.toml --out stop"), 2, "nan.wav holds samples"));
  EXPECT_FALSE(exists(folder / "stop"));
  const Finished skipping = run_tutti(folder, "check ragged.toml --json"s + kSkip);
  EXPECT_TRUE(ended_with(skipping, 0, "skipped: "));
  EXPECT_EQ(skipping.json()["skipped"], checked.json()["problems"]);
  for (const int replicas : {1, 3}) {
    const Finished run = run_tutti(
        folder,
        fmt::format("train ragged.toml --json --out {0} --replicas {0}{1}", replicas, kSkip));
    ASSERT_TRUE(ended_with(run, 0, "skipped 5 bad files"));
    EXPECT_EQ(run.json()["skipped_files"], 5);
    EXPECT_TRUE(same_results(folder, "clean", std::to_string(replicas)));
  }
}

TEST(BadData, SkippingMendsNeitherAMissingFolderNorAnEmptySplit) {
  const ScratchFolder folder;
  write_ragged_recipe(folder);
  const std::string train = "train ragged.toml"s + kSkip;
  EXPECT_TRUE(ended_with(run_tutti(folder, train + " --set data.valid.noisy=absent"), 2,
                         "absent does not exist"));
  for (const char* name : {"valid/noisy/0.wav", "valid/noisy/1.wav"}) folder.write(name, "");
  EXPECT_TRUE(ended_with(run_tutti(folder, train), 2, "data.valid.clean: no file is left"));
}

TEST(BadData, ImagesAreSkippedAsIfTheyWereNotThere) {
  const ScratchFolder folder;
  write_toy_classes(folder / "t", {.size = {8, 8}});
  write_toy_classes(folder / "v", {.count = 4, .size = {8, 8}, .seed = 1});
  folder.write("r.toml", R"(
task = "classify"
data = { size = 8, train.images = "t", valid.images = "v" }
model = { type = "cnn", filters = [2], dense = [4] }
loss.cross_entropy = {}
train = { batch_size = 4, steps = 3 }
)");
  ASSERT_TRUE(ended_with(run_tutti(folder, "train r.toml --out clean"), 0));
  const std::string good = folder.read("t/class0/0.png");
  folder.write("t/class0/cut.png", good.substr(0, good.size() - 30));
  folder.write("t/loose.png", good);
  folder.write("v/unseen/a.png", good);
  folder.write("v/unseen/b.png", good);
  EXPECT_TRUE(ended_with(run_tutti(folder, "train r.toml --out stop"), 2, "cut.png as PNG"));
  ASSERT_TRUE(ended_with(run_tutti(folder, "train r.toml --replicas 3 --out skip"s + kSkip), 0,
                         "skipped 4 bad files"));
  EXPECT_TRUE(same_results(folder, "clean", "skip"));
}

TEST(BadData, AFilesNameCannotSteerTheTerminal) {
  const ScratchFolder folder;
  write_ragged_recipe(folder);
  folder.write("train/clean/\033[2J\nerror: \xC2\x9B\xE2\x80\xAE語.wav",
               "");  // NOLINT(misc-misleading-bidirectional)
  for (const std::string command : {"check", "train"}) {
    EXPECT_TRUE(ended_with(run_tutti(folder, command + " ragged.toml"), 2,
                           R"(/\x1b[2J\x0aerror: \xc2\x9b\xe2\x80\xae語.wav is empty)"));
  }
}

TEST(BadData, ADamagedModelIsRefusedAndAnEditedOneCanBeImported) {
  const ScratchFolder folder;
  write_ragged_recipe(folder);
  ASSERT_TRUE(ended_with(run_tutti(folder, "train ragged.toml --out run"), 0));
  std::string model = folder.read("run/best.safetensors");
  ++model[model.size() - 4];
  folder.write("m", model);
  const std::string enhance = "enhance m valid/noisy/0.wav --out o.wav";
  EXPECT_TRUE(ended_with(run_tutti(folder, enhance), 2, "m is damaged"));
  EXPECT_TRUE(
      ended_with(run_tutti(folder, "train ragged.toml --set model.weights=m"), 2, "m is damaged"));
  rename(folder / "m", folder / "edited");
  ASSERT_TRUE(ended_with(run_tutti(folder, "import ragged.toml edited --out m"), 0));
  EXPECT_TRUE(ended_with(run_tutti(folder, enhance), 0));
}

TEST(Limits, ARecipePastThemIsRefusedWithTheLimit) {
  const ScratchFolder folder;
  write_ragged_recipe(folder);
  const std::string base = "extends = 'ragged.toml'\n";
  for (int i = 1; i <= 16; ++i) {
    folder.write(fmt::format("{}.toml", i),
                 i == 1 ? base : fmt::format("extends = '{}.toml'", i - 1));
  }
  EXPECT_TRUE(ended_with(run_tutti(folder, "check 16.toml"), 0));
  const std::vector<std::pair<std::string, std::string>> cases{
      {"extends = '16.toml'", "more than 16 recipes deep"},
      {std::string((1 << 20) + 1, '#'), "the limit is 1048576"},
      {"x = '''\"''''\n" + repeated("'#'.", 200'000) + "a = 1", "limit of 32 parts"},
      {"a = " + repeated("[", 100) + repeated("]", 100), "limit of 32"},
      {base + "loss.stft.fft_sizes = [1e9]", "fft_sizes must be at most"},
      {base + "loss.stft.fft_sizes = [" + repeated("8,", 257) + "]", "limit of 256 values"},
      {base + "data.segment_seconds = 1e9", "must come to 1 to 16777216 samples"},
      {base + "data = { channel_mode = 'joint', channels = 1e6 }", "at most 64"},
      {"\xFF\xFEt\0a\0"s, "save it as UTF-8"}};
  for (const auto& [text, cause] : cases) {
    folder.write("r.toml", text);
    EXPECT_TRUE(ended_with(run_tutti(folder, "check r.toml"), 2, cause));
  }
  folder.write("r.toml", base + "# " + repeated(".", 99) + "\ndata.train.exclude = \"\\\"" +
                             repeated(".", 99) + '"');
  EXPECT_TRUE(ended_with(run_tutti(folder, "check r.toml"), 0));
}

TEST(Limits, AModelHeaderPastThemIsRefusedUnread) {
  const ScratchFolder folder;
  resize_file(folder.write("m", little_endian(Index{1} << 30, 8)), Index{1} << 31);
  EXPECT_TRUE(
      ended_with(run_tutti(folder, "enhance m a.wav --out o.wav"), 2, "the limit is 16777216"));
}

}  // namespace
}  // namespace tutti::test
