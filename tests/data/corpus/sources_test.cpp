#include <map>
#include <set>

#include "core/error.h"
#include "data/audio/audio_cache.h"
#include "recipe/changes.h"
#include "support/audio_splits.h"

namespace tutti::test {
namespace {

constexpr const char* kRecorded = "[train]\nclean = 'p/clean'\nnoisy = 'p/noisy'\n";

TEST(GroupBy, KeepsEachSpeakerOnTheSideOfItsHash) {
  const ScratchFolder folder;
  for (int i = 0; i < 36; ++i) {
    folder.write(fmt::format("s/{}{}_{}.wav", i < 18 ? "p" : "x/", i / 3, i), Samples(5));
  }
  const std::string rest = "\nvalid_fraction = 0.4\ntrain = {clean = 's', noise = 'builtin:pink'}";
  const Corpus corpus = audio_corpus(folder, R"(group_by = '^(p\d+)_|/(\d+)_')" + rest);
  ASSERT_EQ(corpus.problems, std::vector<std::string>());
  for (const Split* split : {&corpus.train, &corpus.valid}) {
    for (const Recording& recording : split->recordings) {
      const std::string name = recording.name.substr(recording.name[0] == 'x' ? 2 : 0);
      EXPECT_EQ(unit_fraction(stable_hash(name.substr(0, name.find('_')))) < 0.4,
                split == &corpus.valid);
    }
  }
  EXPECT_TRUE(contains(audio_corpus(folder, R"(group_by = '^p\d+')" + rest).problems.at(0),
                       "r.toml:3: group_by does not match 18 names, such as \"x/10_30\""));
  EXPECT_TRUE(contains(audio_corpus(folder, "group_by = '_'" + rest).problems.at(0),
                       "leaves none of the 1 group"));
}

TEST(Sources, MistakesAreNamed) {
  const ScratchFolder folder;
  const std::string pairs = kRecorded;
  const std::string mixed = "[train]\nclean = 'c'\nnoise = ";
  const std::map<std::string, std::string> mistakes{
      {"valid_fraction = 0.1\ngroup_by = '(p'\n" + pairs, "is not a regular expression"},
      {"group_by = 'p'\n" + pairs, "applies only to data.valid_fraction"},
      {"stride_seconds = 1e-9\n" + pairs, "must come to 1 to"},
      {"channels = 2\n" + pairs, "applies only to channel_mode"},
      {mixed + "['a', {path = 'n', wieght = 2}]", "did you mean \"weight\""},
      {mixed + "{path = 'n', weight = 0}", "must be above 0"},
      {mixed + "[{clean = 'n'}]", "[train.noise[0]] needs either"},
      {mixed + "[{path = 'n', noisy = 'n'}]", "needs either"},
      {pairs + "[valid]\nclean = {path = 'c', weight = 2}\nnoisy = 'n'", "counts once"},
      {pairs + "[test]\nclean = 'c'\nnoisy = 'n'\naugment = {type = 'shift'}",
       "only to [data.train]"},
      {pairs + "augment = [{type = 'noise'}]", "the split has none"},
      {pairs + "augment = [{type = 'mute'}]", "needs the key \"of\""},
      {pairs + "augment = [{type = 'reverb'}]", "needs the key \"responses\""},
      {pairs + "augment = [{type = 'remix'}, {type = 'remix'}]", "a second remix"},
      {pairs + "augment = [{type = 'lowpass', hertz = 5000}]", "at most 4000"}};
  for (const auto& mistake : mistakes) {
    EXPECT_TRUE(contains(message_of<InputError>([&] { audio_options(folder, mistake.first); }),
                         mistake.second));
  }
}

TEST(Sources, JsonListsGivePairs) {
  const ScratchFolder folder;
  folder.write_pairs("p", {10, 20, 30});
  folder.write("clean.json", R"([["p/clean/2.wav", 30], ["p/clean/0.wav", 10]])");
  folder.write("noisy.json", fmt::format(R"([["{0}/0.wav", 10], ["{0}/2.wav", 30]])",
                                         (folder / "p/noisy").string()));
  const std::string keys = "train = {clean = 'clean.json', noisy = 'noisy.json'}";
  const WholeFiles files(audio_corpus(folder, keys).train);
  ASSERT_EQ(files.size(), 2);
  EXPECT_EQ(files.path(1), folder / "p/noisy/2.wav");
  for (const char* text : {"[[", R"(["a.wav"])", "[[1, 2]]"}) {
    folder.write("noisy.json", text);
    EXPECT_TRUE(contains(audio_corpus(folder, keys).problems.at(0), "list of [path, frames]"));
  }
}

TEST(Sources, AStrideLaysSegmentsOnAGridThatCoversTheFile) {
  const ScratchFolder folder;
  for (const char* path : {"p/clean/a.wav", "p/noisy/a.wav"}) {
    folder.write(path, counting_from(0, 450));
  }
  const Segments segments = audio_segments(folder, "stride_seconds = 0.01\n"s + kRecorded);
  ASSERT_EQ(segments.size(), 5);
  EXPECT_EQ(segments.load(1, 3).clean, counting_from(240, 200));
  EXPECT_EQ(segments.load(2, 4).clean, counting_from(320, 130));
  EXPECT_EQ(audio_segments(folder, "stride_seconds = 0.06\n"s + kRecorded).size(), 1);
}

TEST(Sources, AWeightOfSpeechIsItsPassesInAnEpoch) {
  const ScratchFolder folder;
  for (int i = 0; i < 12; ++i) {
    folder.write(fmt::format("{}/{}.wav", i / 4, i), Samples(9, static_cast<float>(i)));
  }
  const Segments segments = audio_segments(
      folder,
      "[train]\nclean = ['0', {path = '1', weight = 2}, {path = '2', weight = 0.5}]\n"
      "noise = 'builtin:white'");
  ASSERT_EQ(segments.size(), 4 + 8 + 2);
  std::set<float> ever;
  for (Index epoch = 1; epoch < 12; ++epoch) {
    std::multiset<float> seen;
    for (Index i = 0; i < segments.size(); ++i) seen.insert(segments.load(epoch, i).clean[0]);
    for (int i = 0; i < 8; ++i) EXPECT_EQ(seen.count(static_cast<float>(i)), i < 4 ? 1U : 2U);
    ever.insert(seen.begin(), seen.end());
  }
  EXPECT_EQ(ever.size(), 12U);
}

TEST(Sources, NoiseIsDrawnByWeightAndFromTheDifferenceOfAPair) {
  const ScratchFolder folder;
  folder.write("s.wav", Samples(4, 1));
  folder.write("n/up.wav", Samples(4, 1));
  folder.write("n/unwanted.wav", Samples(4));
  folder.write("p/clean/a.wav", Samples{5, 6, 7, 8});
  folder.write("p/noisy/a.wav", Samples{3, 4, 5, 6});
  const Segments segments = audio_segments(
      folder,
      "[train]\nclean = 's.wav'\nsnr_db = 0\nnoise = [{path = 'n', exclude = 'un*', weight = 3}, "
      "{clean = 'p/clean', noisy = 'p/noisy', weight = 7}]");
  int from_pairs = 0;
  for (Index epoch = 1; epoch <= 1000; ++epoch) {
    const Example example = segments.load(epoch, 0);
    const bool paired = example.origin.find("noisy/a.wav minus") != std::string::npos;
    ASSERT_EQ(noise_in(example), Samples(4, paired ? -1 : 1));
    from_pairs += paired ? 1 : 0;
  }
  EXPECT_NEAR(from_pairs, 700, 45);
}

TEST(Sources, HeldOutPairsGiveTheirNoiseToValidationAlone) {
  const ScratchFolder folder;
  folder.write_pairs("p/deep", std::vector<Index>(12, 10));
  // The two entries know the files by different names.
  const std::string train =
      "[train]\nclean = 'p/*/clean'\nnoise = {clean = 'p/deep/clean', noisy = 'p/deep/noisy'}\n";
  const Corpus corpus = audio_corpus(folder, "valid_fraction = 0.4\n" + train);
  ASSERT_EQ(corpus.problems, std::vector<std::string>());
  for (const Split* split : {&corpus.train, &corpus.valid}) {
    std::set<Path> speech;
    std::set<Path> noise;
    for (const Recording& recording : split->recordings) speech.insert(recording.clean.path());
    for (const NoiseFile& file : std::get<1>(split->noise[0].sound)) {
      noise.insert(file.speech->path());
    }
    EXPECT_EQ(noise, speech);
  }
  const std::string test = "[test]\nclean = 'p/deep/clean/3.wav'\nnoise = 'builtin:pink'";
  const auto noises = [&](const std::string& keys) {
    const Corpus found = audio_corpus(folder, keys);
    std::set<std::string> names;
    for (const NoiseFile& file : std::get<1>(found.train.noise[0].sound)) names.insert(file.name);
    return names;
  };
  std::set<std::string> all = noises("hold_out_noise = false\n" + train + test);
  EXPECT_EQ(all.erase("3"), 1U);
  EXPECT_EQ(noises(train + test), all);
  EXPECT_TRUE(contains(
      audio_corpus(folder, train + "[valid]\nclean = 'p/deep/clean'\nnoise = 'builtin:pink'")
          .problems.at(0),
      "data.hold_out_noise = false"));
}

TEST(Sources, AWeightThatMovesToAnotherEntryIsAChange) {
  EXPECT_FALSE(changes_between("noise = ['/a', {path = '/b', weight = 2}]",
                               "noise = [{path = '/a', weight = 2}, '/b']", {})
                   .empty());
}

TEST(ChannelMode, SplitsMixesOrInterleaves) {
  const ScratchFolder folder;
  folder.write("p/clean/a.wav", Audio{8000, {{1, 2}, {3, 6}}});
  folder.write("p/noisy/a.wav", Audio{8000, {{0, 4}, {2, 8}}});
  const auto files = [&](const std::string& mode) {
    return WholeFiles(audio_corpus(folder, "channel_mode = '" + mode + "'\n" + kRecorded).train);
  };
  EXPECT_EQ(files("each").load(1).clean, (Samples{3, 6}));
  EXPECT_EQ(files("each").name(1), "a.ch2");
  EXPECT_EQ(files("mix").load(0).noisy, (Samples{1, 6}));
  EXPECT_EQ(files("joint").size(), 1);
  EXPECT_EQ(files("joint").name(0), "a");
  EXPECT_EQ(files("joint").load(0).clean, (Samples{1, 3, 2, 6}));
  EXPECT_TRUE(contains(
      audio_corpus(folder, "channel_mode = 'joint'\nchannels = 3\n"s + kRecorded).problems.at(0),
      "a.wav has 2 channels, but the model takes 3"));
}

TEST(AudioCache, NeverChangesAnExample) {
  const ScratchFolder folder;
  folder.write("s/a.flac", Audio{22050, {uniform_noise(3000, 1), uniform_noise(3000, 2)}});
  folder.write("s/b.ogg", Audio{8000, {sine(3000, 0.02)}});
  const std::string keys = "train = {clean = 's', noise = 's'}";
  const Segments cached = audio_segments(folder, keys);
  const Segments direct = audio_segments(folder, "cache_mb = 0\n" + keys);
  for (Index i = 0; i < direct.size(); ++i)
    EXPECT_EQ(cached.load(1, i).noisy, direct.load(1, i).noisy);
}

TEST(AudioCache, KeepsWhatFitsAndLeavesDamageToTheCropThatReachesIt) {
  const ScratchFolder folder;
  const Path kept = folder.write("kept.wav", counting_from(0, 1000));
  const Path damaged = folder.write("damaged.wav", Samples{1, 2, NAN, 4});
  const Path large = folder.write("large.wav", counting_from(0, 1000));
  const AudioInfo info = probe_audio(kept);
  AudioCache cache(6000);
  for (const Path& path : {kept, large}) {
    cache.read(path, info, {0, 1}, {0, 1});
    remove(path);
  }
  EXPECT_EQ(cache.read(kept, info, {7, 3}, {0, 1}).channels[0], (Samples{7, 8, 9}));
  EXPECT_THROW(cache.read(large, info, {7, 3}, {0, 1}), InputError);
  const AudioInfo small = probe_audio(damaged);
  EXPECT_EQ(cache.read(damaged, small, {0, 2}, {0, 1}).channels[0], (Samples{1, 2}));
  EXPECT_THROW(cache.read(damaged, small, {1, 2}, {0, 1}), InputError);
  EXPECT_LE(cache.bytes(), 6000);
}

}  // namespace
}  // namespace tutti::test
