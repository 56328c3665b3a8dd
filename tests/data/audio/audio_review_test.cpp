#include <fmt/format.h>

#include "support/audio_splits.h"

namespace tutti::test {
namespace {

using Found = std::vector<std::string>;

/// Bursts with pauses between them, as speech has.
Samples bursts(std::uint64_t seed, double gain = 1) {
  Samples samples = uniform_noise(12'000, seed, 0.3 * gain);
  for (Index i = 0; i < std::ssize(samples); ++i) {
    samples[i] *= std::max(0.01F, std::sin(static_cast<float>(i) / 500));
  }
  return samples;
}

Samples with_noise(Samples speech, double level = 0.05) {
  std::ranges::transform(speech, uniform_noise(std::ssize(speech), 99, level), speech.begin(),
                         std::plus());
  return speech;
}

class AudioReview : public testing::Test {
 protected:
  void add(const std::string& name, const Samples& clean, const Samples& noisy) {
    folder.write("p/clean/" + name + ".wav", clean);
    folder.write("p/noisy/" + name + ".wav", noisy);
  }
  Found suspects(const std::string& keys = "train = { clean = 'p/clean', noisy = 'p/noisy' }") {
    corpus = index_afresh(audio_options(folder, "check_pairs = false\n" + keys), Scrutiny::Close);
    EXPECT_EQ(corpus.problems, Found());
    Found found;
    for (const auto& [kind, path, detail] : corpus.suspects) {
      found.push_back(
          fmt::format("{} {}", kind, Path(path).lexically_relative(folder / "p").string()));
    }
    return found;
  }

  ScratchFolder folder;
  Corpus corpus;
};

TEST_F(AudioReview, SoundPairsGetNoWarningAtAnyLevelOrRatio) {
  add("clear", bursts(1), with_noise(bursts(1), 0.001));
  add("drowned", bursts(2), with_noise(bursts(2), 0.6));
  add("softer", bursts(3), with_noise(bursts(3, 0.3), 0.02));
  add("louder", bursts(4), with_noise(bursts(4, 5)));
  add("tone", sine(8000, 0.004, 1), with_noise(sine(8000, 0.004, 1)));
  EXPECT_EQ(suspects(), Found());
  EXPECT_EQ(corpus.warnings, Found());
}

TEST_F(AudioReview, OnlyPairsThatDifferByAddedNoiseMayGiveTheirNoise) {
  const auto problems = [&](const Samples& noisy, const char* use) {
    add("a", bursts(1), noisy);
    return index_afresh(audio_options(folder, fmt::format("[train]\nclean = 'p/clean'\n{}", use)))
        .problems;
  };
  const char* as_noise = "noise = { clean = 'p/clean', noisy = 'p/noisy' }";
  EXPECT_EQ(problems(with_noise(bursts(1)), as_noise), Found());
  Samples echoed = bursts(1);
  for (Index t = 300; t < std::ssize(echoed); ++t) echoed[t] += 0.4F * echoed[t - 300];
  for (const Samples& noisy : {with_noise(echoed), with_noise(bursts(1, 0.6))}) {
    EXPECT_TRUE(contains(problems(noisy, as_noise).at(0), "still holds the speech in 1 of 1 pair"));
    EXPECT_EQ(problems(noisy, "noisy = 'p/noisy'"), Found());
  }
}

TEST_F(AudioReview, AnOffsetIsMeasuredWhicheverWayItGoes) {
  for (const Index lag : {1, 400, 11'960}) {
    Samples noisy = with_noise(bursts(1));
    std::rotate(noisy.begin(), noisy.end() - lag, noisy.end());
    add(std::to_string(lag), bursts(1), noisy);
  }
  ASSERT_EQ(suspects(),
            (Found{"offset noisy/1.wav", "offset noisy/11960.wav", "offset noisy/400.wav"}));
  EXPECT_EQ(corpus.suspects[0].detail, "is late by 0.125 ms");
  EXPECT_EQ(corpus.suspects[1].detail, "is early by 5 ms");
  EXPECT_TRUE(contains(corpus.warnings.at(0), "offset in time in 3 pairs"));
}

TEST_F(AudioReview, PairsThatDoNotBelongTogetherAreToldApart) {
  add("a", with_noise(bursts(1)), bursts(1));
  add("b", with_noise(bursts(2)), bursts(2, 3));
  add("c", with_noise(sine(8000, 0.01)), sine(8000, 0.01));
  add("d", bursts(3), with_noise(bursts(3, -1)));
  add("e", bursts(4), with_noise(bursts(5)));
  add("f", bursts(6), bursts(6));
  EXPECT_EQ(suspects(),
            (Found{"swapped noisy/a.wav", "swapped noisy/b.wav", "swapped noisy/c.wav",
                   "inverted noisy/d.wav", "unrelated noisy/e.wav", "identical noisy/f.wav"}));
}

TEST_F(AudioReview, OddLevelsAndCopiesAreNamed) {
  Samples clipped = sine(8000, 0.01, 1);
  for (float& sample : clipped) sample = std::clamp(sample, -0.6F, 0.6F);
  folder.write("p/t/clipped.wav", clipped);
  folder.write("p/t/integers.wav", bursts(1, 32'768));
  folder.write("p/t/silent.wav", Samples(100));
  folder.write("p/t/one.flac", bursts(2));
  folder.write("p/v/copy.aiff", bursts(2));
  folder.write("p/v/other.aiff", bursts(3));
  EXPECT_EQ(suspects("train = { clean = 'p/t', noise = 'builtin:pink' }\n"
                     "valid = { clean = 'p/v', noise = 'builtin:pink' }"),
            (Found{"silent t/silent.wav", "integer_scale t/integers.wav", "copy v/copy.aiff",
                   "clipped t/clipped.wav"}));
  EXPECT_TRUE(contains(corpus.warnings.at(2), "training also holds 1 recording of validation"));
}

TEST_F(AudioReview, MostPairsMustFitForTraining) {
  const std::string pairs = "train = { clean = 'p/clean', noisy = 'p/noisy' }";
  Samples late = with_noise(bursts(1));
  std::rotate(late.begin(), late.end() - 80, late.end());
  add("a", bursts(1), late);
  add("b", bursts(2), with_noise(bursts(2)));
  const Corpus half = audio_corpus(folder, pairs);
  EXPECT_EQ(half.problems, Found());
  EXPECT_TRUE(contains(half.warnings.at(0), "a.wav is late by 10 ms"));

  add("c", bursts(3), bursts(3));
  EXPECT_TRUE(contains(audio_corpus(folder, pairs).problems.at(0), "most pairs do not fit"));
  EXPECT_EQ(audio_corpus(folder, "check_pairs = false\n" + pairs).problems, Found());
  EXPECT_TRUE(contains(
      audio_corpus(
          folder, "train = { clean = 'p/clean', noise = { clean = 'p/clean', noisy = 'p/noisy' } }")
          .problems.at(0),
      "most pairs do not fit"));
}

TEST_F(AudioReview, TheIndexKeepsWhatItFoundOfAPairUntilEitherSideChanges) {
  const std::vector<std::string> paths{folder / "a.wav"};
  Index calls = 0;
  const auto derive = [&](std::uint64_t contents) {
    FileIndex index(folder / "index", FileIndex::Use::Trust);
    return index
        .derive(paths, {&contents, 1}, "pair", [&](Index) { return FileIndex::Facts{++calls}; })
        .at(0)
        .at(0);
  };
  EXPECT_EQ(derive(7), 1);
  EXPECT_EQ(derive(7), 1);
  EXPECT_EQ(derive(8), 2);
}

}  // namespace
}  // namespace tutti::test
