#include <sys/resource.h>

#include <numeric>
#include <set>

#include "core/error.h"
#include "core/prefetcher.h"
#include "data/audio/examples.h"
#include "metrics/sdr.h"
#include "recipe/recipe.h"
#include "support/audio_splits.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

Corpus index(const ScratchFolder& folder, const std::string& keys) {
  const Path recipe = folder.write("r.toml", "sample_rate = 8000\nsegment_seconds = 1\n" + keys);
  FileIndex files;
  return index_corpus(read_data_options(load_recipe(recipe)), files);
}

std::set<std::string> names(const Split& split) {
  std::set<std::string> found;
  for (const Recording& recording : split.recordings) found.insert(recording.name);
  return found;
}

constexpr const char* kPairs = "[train]\nclean = 'p/clean'\nnoisy = 'p/noisy'\n";
constexpr const char* kMixed = "[train]\nclean = 'p/clean'\nnoise = 'builtin:pink'\n";

TEST(Corpus, PairsMatchAcrossExtensionsAndRates) {
  const ScratchFolder folder;
  folder.write("p/clean/s/a.flac", Audio{48000, {Samples(601)}});
  folder.write("p/noisy/s/a.wav", Samples(100));
  const Corpus corpus = index(folder, kPairs);
  EXPECT_EQ(corpus.problems, std::vector<std::string>());
  EXPECT_EQ(names(corpus.train), std::set{"s/a"s});
}

TEST(Corpus, AllProblemsAreFoundAtOnce) {
  const ScratchFolder folder;
  folder.write_pairs("p", {10, 10, 10, 10});
  folder.write("p/noisy/0.wav", Samples(810));
  folder.write("p/noisy/1.wav", Audio{8000, {Samples(10), Samples(10)}});
  folder.write("p/clean/2.wav", "text");
  folder.write("p/noisy/9.wav", Samples(10));
  const Corpus corpus = index(folder, kPairs);
  ASSERT_EQ(corpus.problems.size(), 4U);
  EXPECT_TRUE(contains(corpus.problems[0], "noisy/0.wav has 810 samples but"));
  EXPECT_TRUE(contains(corpus.problems[1], "noisy/1.wav has 2 channels"));
  EXPECT_TRUE(contains(corpus.problems[2], "clean/2.wav as audio"));
  EXPECT_TRUE(contains(corpus.problems[3], "noisy/9.wav has no partner named 9.* in clean"));
}

TEST(Corpus, IncludeAndExcludeChooseFilesAndWarnWhenIdle) {
  const ScratchFolder folder;
  folder.write_pairs("p", std::vector<Index>(13, 10));
  const Corpus corpus = index(folder, kPairs + "include = '1*'\nexclude = ['11.wav', 'p286_*']"s);
  EXPECT_EQ(names(corpus.train), (std::set{"1"s, "10"s, "12"s}));
  ASSERT_EQ(corpus.warnings.size(), 1U);
  EXPECT_TRUE(contains(corpus.warnings[0], "p286_*"));
}

TEST(Corpus, HeldOutFilesStayHeldOutAsTheCorpusGrows) {
  const ScratchFolder folder;
  folder.write_pairs("p", std::vector<Index>(30, 10));
  const auto before = names(index(folder, "valid_fraction = 0.3\n"s + kMixed).valid);
  folder.write_pairs("p", std::vector<Index>(100, 10));
  const Corpus grown = index(folder, "valid_fraction = 0.3\n"s + kMixed);
  EXPECT_NEAR(grown.valid.recordings.size(), 30, 12);
  EXPECT_EQ(grown.train.recordings.size() + grown.valid.recordings.size(), 100U);
  EXPECT_TRUE(!before.empty() && std::ranges::includes(names(grown.valid), before));
  EXPECT_TRUE(contains(index(folder, "valid_fraction = 1e-9\n"s + kMixed).problems.at(0),
                       "leaves none of the 100 files for validation"));
}

TEST(Segments, CoverEachChannelWithAlignedCropsThatMoveEachEpoch) {
  const ScratchFolder folder;
  Audio ramps{8000, {Samples(250), Samples(250)}};
  std::iota(ramps.channels[0].begin(), ramps.channels[0].end(), 0);
  std::iota(ramps.channels[1].begin(), ramps.channels[1].end(), 1000);
  for (const std::string side : {"clean", "noisy"}) {
    folder.write("p/" + side + "/long.wav", ramps);
    folder.write("p/" + side + "/short.wav", Samples(40));
  }
  const Segments segments(index(folder, kPairs).train, {100, 1});
  ASSERT_EQ(segments.size(), 3 * 2 + 1);
  EXPECT_EQ(segments.load(1, 6).clean.size(), 40U);
  std::set<float> starts;
  for (Index epoch = 1; epoch < 20; ++epoch) {
    const Example example = segments.load(epoch, 1);
    EXPECT_EQ(example.noisy, example.clean);
    EXPECT_TRUE(example.clean.front() >= 1000 &&
                example.clean.back() == example.clean.front() + 99);
    starts.insert(example.clean.front());
  }
  EXPECT_GT(starts.size(), 12U);
}

TEST(Segments, MixAfreshWithinTheRangeWhileValidationStaysFixed) {
  const ScratchFolder folder;
  folder.write_pairs("p", {500});
  const Split split = index(folder, kMixed + "snr_db = { min = 2, max = 8 }"s).train;
  std::set<double> ratios;
  for (Index epoch = 1; epoch < 40; ++epoch) {
    const Example example = Segments(split, {500, 1}).load(epoch, 0);
    ratios.insert(snr(example.clean, example.noisy).value());
  }
  EXPECT_NEAR(*ratios.begin(), 2.5, 0.5);
  EXPECT_NEAR(*ratios.rbegin(), 7.5, 0.5);
  EXPECT_EQ(WholeFiles(split).load(0).noisy, WholeFiles(split).load(0).noisy);
}

TEST(Prefetcher, KeepsTheOrderAndFailsAtTheItemThatFailed) {
  Prefetcher<Index> items({1, 5}, 3, [](Index number) {
    if (number == 3) throw InputError("item 3");
    return 10 * number;
  });
  EXPECT_EQ(items.next(), 10);
  EXPECT_EQ(items.next(), 20);
  EXPECT_EQ(message_of<InputError>([&] { items.next(); }), "item 3");
}

TEST(Corpus, TooManyOpenFilesMakeNoFileBad) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer opens a pipe to check an object's type, and fails without one";
#endif
  const ScratchFolder folder;
  folder.write_pairs("a", {400});
  // Files that are named one by one need no descriptor until they are read.
  const Path clean = std::filesystem::directory_iterator(folder / "a/clean")->path();
  const DataOptions options = audio_options(
      folder, fmt::format("on_error = 'skip'\n[train]\nclean = '{}'\nnoise = 'builtin:pink'",
                          clean.string()));
  rlimit limit{};
  ASSERT_EQ(::getrlimit(RLIMIT_NOFILE, &limit), 0);
  const rlimit none{0, limit.rlim_max};
  ASSERT_EQ(::setrlimit(RLIMIT_NOFILE, &none), 0);
  std::string message;
  try {
    index_afresh(options);
  } catch (const SystemError& error) {
    message = error.what();
  }
  ::setrlimit(RLIMIT_NOFILE, &limit);
  EXPECT_TRUE(contains(message, "ulimit -n")) << message;
  EXPECT_EQ(index_afresh(options).train.recordings.size(), 1U);
}

}  // namespace
}  // namespace tutti::test
