#include <fmt/format.h>

#include <complex>
#include <numbers>
#include <set>

#include "data/audio/augment/filters.h"
#include "support/audio_splits.h"

namespace tutti::test {
namespace {

std::string augmented_by(const std::string& changes) {
  return "[train]\nclean = 'p/clean'\nnoisy = 'p/noisy'\naugment = [" + changes + "]";
}

void write_pair(const ScratchFolder& folder, Index number, const Samples& clean, Samples noise) {
  std::ranges::transform(noise, clean, noise.begin(), std::plus());
  folder.write(fmt::format("p/clean/{}.wav", number), clean);
  folder.write(fmt::format("p/noisy/{}.wav", number), noise);
}

Samples convolved_directly(const Samples& x, const Samples& taps, Index centre) {
  Samples y(x.size());
  for (Index t = 0; t < std::ssize(x); ++t) {
    double sum = 0;
    for (Index k = 0; k < std::ssize(taps); ++k) {
      const Index from = t + centre - k;
      if (from >= 0 && from < std::ssize(x)) sum += double{taps[k]} * x[from];
    }
    y[t] = static_cast<float>(sum);
  }
  return y;
}

/// At 8 kHz, of what became of an impulse at 200. Any delay makes it complex.
std::complex<double> response_at(const Samples& signal, double hertz) {
  std::complex<double> sum;
  for (int t = 0; t < std::ssize(signal); ++t) {
    sum += std::polar(1.0, 2 * std::numbers::pi * hertz * (t - 200) / 8000) * double{signal[t]};
  }
  return sum;
}

Samples impulse() {
  Samples signal(400);
  signal[200] = 1;
  return signal;
}

TEST(Unshuffle, InvertsTheOrderOfAnEpoch) {
  for (const Index count : {Index{1}, Index{7}, Index{65}, Index{5000}, Index{1} << 40}) {
    for (Index i = std::max<Index>(0, count - 70); i < count; ++i) {
      ASSERT_EQ(unshuffled(shuffled(i, count, 9, 3), count, 9, 3), i);
    }
  }
}

TEST(Convolve, EqualsTheDirectSumAcrossBlocks) {
  for (const auto& [length, taps, centre] :
       {std::tuple{1, 1, 0}, {50, 9000, 8500}, {4096, 33, 16}, {8300, 4200, 100}}) {
    const Samples x = uniform_noise(length, 1);
    const Samples h = uniform_noise(taps, 2, 0.05);
    EXPECT_TRUE(all_near(convolve(x, h, centre), convolved_directly(x, h, centre), 2e-5));
  }
}

TEST(Remix, PermutesTheNoisesWithinEachBatchOrLeavesItAlone) {
  const ScratchFolder folder;
  for (Index i = 0; i < 8; ++i) {
    write_pair(folder, i, counting_from(0, 10 + i), Samples(10 + i, static_cast<float>(i)));
  }
  const Segments segments =
      audio_segments(folder, augmented_by("{type = 'remix', probability = 0.6}"), 200, 5);
  int moved = 0;
  for (Index epoch = 1; epoch <= 40; ++epoch) {
    for (const Range batch : {Range{0, 5}, Range{5, 3}}) {
      std::vector<float> members;
      std::vector<float> noises;
      for (Index position = batch.first; position < batch.end(); ++position) {
        const Index number = shuffled(position, 8, 1, epoch);
        const Example example = segments.load(epoch, number);
        members.push_back(static_cast<float>(number));
        noises.push_back(noise_in(example)[0]);
        ASSERT_EQ(example.clean, counting_from(0, 10 + number));
        ASSERT_EQ(noise_in(example), Samples(10 + number, noises.back()));
      }
      EXPECT_TRUE(std::ranges::is_permutation(noises, members));
      moved += noises != members ? 1 : 0;
    }
  }
  EXPECT_NEAR(moved, 44, 14);
}

TEST(Shift, MovesSpeechAndNoiseTogetherOrApartAndKeepsTheLength) {
  const ScratchFolder folder;
  write_pair(folder, 0, counting_from(0, 208), counting_from(0, 208));
  for (const bool same : {true, false}) {
    const Segments segments = audio_segments(
        folder,
        "stride_seconds = 1\n" +
            augmented_by(fmt::format("{{type = 'shift', seconds = 0.001, same = {}}}", same)));
    std::set<float> starts;
    bool together = true;
    for (Index epoch = 1; epoch < 100; ++epoch) {
      const Example example = segments.load(epoch, 0);
      const Samples noise = noise_in(example);
      ASSERT_EQ(example.clean, counting_from(example.clean[0], 200));
      ASSERT_EQ(noise, counting_from(noise[0], 200));
      starts.insert(example.clean[0]);
      together = together && noise == example.clean;
    }
    EXPECT_EQ(starts.size(), 9U);
    EXPECT_EQ(together, same);
  }
}

TEST(Speed, MovesThePitchOfTheSpeechAloneAndKeepsTheLength) {
  const ScratchFolder folder;
  const auto tone = [](double hertz) {
    Samples samples(900);
    for (int t = 0; t < 900; ++t)
      samples[t] = static_cast<float>(0.3 * std::sin(2 * std::numbers::pi * hertz * t / 8000));
    return samples;
  };
  write_pair(folder, 0, tone(400), tone(1000));
  for (const double factor : {0.75, 1.5}) {
    const std::string keys = "stride_seconds = 1\n" +
                             augmented_by(fmt::format("{{type = 'speed', factor = {}}}", factor));
    const Example example = audio_segments(folder, keys, 500).load(1, 0);
    ASSERT_EQ(example.clean.size(), 500U);
    // The resampler rings at the ends.
    const auto middle = [](const Samples& all) {
      return Samples(all.begin() + 150, all.begin() + 350);
    };
    EXPECT_TRUE(all_near(middle(example.clean), middle(tone(400 * factor)), 2e-3));
    EXPECT_TRUE(all_near(middle(noise_in(example)), middle(tone(1000)), 1e-4));
  }
}

TEST(BandMask, TakesOneBandOfUpToItsWidthFromBothSignals) {
  const ScratchFolder folder;
  write_pair(folder, 0, impulse(), Samples(400));
  const Segments segments = audio_segments(folder, augmented_by("{type = 'band_mask'}"), 400);
  const auto mel = [](double hertz) { return 2595 * std::log10(1 + hertz / 700); };
  double widest = 0;
  for (Index epoch = 1; epoch < 20; ++epoch) {
    const Example example = segments.load(epoch, 0);
    EXPECT_EQ(example.noisy, example.clean);
    std::vector<double> stopped;
    for (int hertz = 0; hertz <= 4000; hertz += 20) {
      if (response_at(example.clean, hertz).real() < 0.5) stopped.push_back(hertz);
    }
    if (!stopped.empty()) {
      widest = std::max(widest, (mel(stopped.back()) - mel(stopped.front())) / mel(4000));
    }
  }
  EXPECT_NEAR(widest, 0.18, 0.025);
}

TEST(Lowpass, CutsTheInputWithoutDelayAndTheTargetOnRequest) {
  const ScratchFolder folder;
  write_pair(folder, 0, impulse(), Samples(400));
  const auto load = [&](const std::string& more) {
    const std::string change = "{type = 'lowpass', probability = 1, hertz = 1000" + more + "}";
    return audio_segments(folder, augmented_by(change), 400).load(1, 0);
  };
  const Example example = load("");
  EXPECT_EQ(example.clean, impulse());
  for (const double hertz : {0, 500, 950, 1050, 2000, 4000}) {
    EXPECT_LT(std::abs(response_at(example.noisy, hertz) - (hertz < 1000 ? 1.0 : 0.0)), 0.01);
  }
  EXPECT_EQ(load(", target = 'filtered'").clean, example.noisy);
}

TEST(Augment, GainScalesBothClipCutsTheInputAndProbabilityZeroChangesNothing) {
  const ScratchFolder folder;
  write_pair(folder, 0, {1, -3, 0}, {0, -1, 3});
  const Example example =
      audio_segments(folder, augmented_by("{type = 'gain', db = 20}, {type = 'gain', probability = "
                                          "0}, {type = 'clip', level = 0.5, probability = 1}"))
          .load(1, 0);
  EXPECT_EQ(example.clean, (Samples{10, -30, 0}));
  EXPECT_EQ(example.noisy, (Samples{10, -20, 20}));
}

TEST(Reverb, AlignsOnTheDirectSoundAndKeepsTheSpeechsPower) {
  const ScratchFolder folder;
  const Samples speech = uniform_noise(700, 1);
  const Samples noise = uniform_noise(700, 2);
  write_pair(folder, 0, speech, noise);
  // Upside down, late, and with a reflection that is stronger than the direct sound.
  Samples room(600);
  room[90] = 1;
  room[190] = 1.5;
  const Samples early = room;
  room[550] = 0.5;
  Channels recorded{room};
  amplify(recorded, -0.25);
  folder.write("room.wav", recorded[0]);

  const Samples wet = convolved_directly(speech, room, 90);
  const auto gain = static_cast<float>(std::sqrt(energy_of({speech}) / energy_of({wet})));
  Samples noisy(700);
  for (int t = 0; t < 700; ++t) noisy[t] = gain * wet[t] + noise[t];
  for (auto [target, wanted] : {std::pair{"dry", speech},
                                {"early", convolved_directly(speech, early, 90)},
                                {"reverberant", wet}}) {
    const std::string change = fmt::format(
        "{{type = 'reverb', responses = 'room.wav', probability = 1, target = '{}'}}", target);
    const Example example = audio_segments(folder, augmented_by(change), 700).load(1, 0);
    const auto own_gain = static_cast<float>(std::sqrt(energy_of({speech}) / energy_of({wanted})));
    for (float& sample : wanted) sample *= own_gain;
    EXPECT_TRUE(all_near(example.noisy, noisy, 1e-5));
    EXPECT_TRUE(all_near(example.clean, wanted, 1e-5)) << target;
    EXPECT_TRUE(contains(example.origin, "room.wav"));
  }
}

TEST(Reverb, SilentAndOverlongResponsesAreProblems) {
  const ScratchFolder folder;
  folder.write_pairs("p", {10});
  folder.write("rooms/long.wav", Audio{1000, {Samples(30'001, 1)}});
  folder.write("rooms/silent.wav", Samples(10));
  const Corpus corpus =
      audio_corpus(folder, augmented_by("{type = 'reverb', responses = 'rooms'}"));
  EXPECT_TRUE(contains(corpus.problems.at(0), "long.wav is too long"));
  EXPECT_TRUE(contains(corpus.problems.at(1), "silent.wav has a silent channel"));
}

TEST(Degradations, ValidationGetsThoseOfTrainingByNameAndNeedsNoNoise) {
  const ScratchFolder folder;
  for (int i = 0; i < 12; ++i) folder.write(fmt::format("speech/{}.wav", i), uniform_noise(300, i));
  Samples room(100);
  room[0] = room[99] = 1;
  folder.write("room.wav", room);
  const std::string train =
      "[train]\nclean = 'speech'\naugment = [{type = 'gain'}, {type = 'shift'}, "
      "{type = 'reverb', responses = 'room.wav', target = 'dry', probability = 0.1}]\n";
  for (const std::string& keys :
       {"valid_fraction = 0.5\n" + train, train + "[valid]\nclean = 'speech'"}) {
    const WholeFiles files(audio_corpus(folder, keys).valid);
    ASSERT_GT(files.size(), 2);
    for (Index i = 0; i < files.size(); ++i) {
      const Example example = files.load(i);
      const Samples speech = uniform_noise(300, std::stoi(files.name(i)));
      Samples wet = convolved_directly(speech, room, 0);
      const auto gain = static_cast<float>(std::sqrt(energy_of({speech}) / energy_of({wet})));
      for (float& sample : wet) sample *= gain;
      EXPECT_EQ(example.clean, speech);
      EXPECT_TRUE(all_near(example.noisy, wet, 1e-5));
    }
  }
  const auto steps = [&](const std::string& keys) {
    return audio_corpus(folder, keys).valid.augment.size();
  };
  const std::string mixed = "[valid]\nclean = 'speech'\nnoise = 'builtin:pink'\n";
  EXPECT_EQ(steps(train + mixed), 1U);
  EXPECT_EQ(steps(train + mixed + "augment = []"), 0U);
  EXPECT_EQ(steps("degrade_validation = false\n" + train + mixed), 0U);
  EXPECT_EQ(steps(train + "[valid]\nclean = 'speech'\nnoisy = 'speech'"), 0U);
}

}  // namespace
}  // namespace tutti::test
