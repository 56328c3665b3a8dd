#include <sndfile.h>

#include "core/error.h"
#include "data/audio/clip.h"
#include "data/audio/io/audio_writer.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

TEST(AudioFile, IntegerOutputRoundsToNearestAndClipsInsteadOfWrapping) {
  const ScratchFolder folder;
  constexpr float kStep = 0x1p-15F;
  for (const char* name : {"a.wav", "a.flac"}) {
    const int format =
        output_format(name, {.rate = 8000, .channels = 1, .format = SF_FORMAT_PCM_16});
    EXPECT_EQ(
        write_audio(folder / name, {8000, {{0.6F * kStep, -0.4F * kStep, 0.75, 1.5, -3}}}, format),
        2);
    EXPECT_EQ(Clip(folder / name, 0).read(0, {0, 5}), (Samples{kStep, 0, 0.75, 1 - kStep, -1}));
  }
}

TEST(AudioFile, AContainerWithoutTheSampleFormatGetsItsOwn) {
  EXPECT_EQ(output_format("a.FLAC", {1, 8000, 1, SF_FORMAT_WAV | SF_FORMAT_FLOAT}),
            SF_FORMAT_FLAC | SF_FORMAT_PCM_24);
  EXPECT_EQ(output_format("a.wav", {1, 8000, 1, SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III}),
            SF_FORMAT_WAV | SF_FORMAT_FLOAT);
}

TEST(AudioFile, BadFilesAreNamedWithTheirCause) {
  const ScratchFolder folder;
  const auto problem = [](const Path& file) {
    return message_of<InputError>([&] { Clip(file, 0).read_all(); });
  };
  folder.write("whole.flac", uniform_noise(50'000, 1));
  EXPECT_TRUE(
      contains(problem(folder.write("cut.flac", folder.read("whole.flac").substr(0, 40'000))),
               "cut.flac is damaged or cut short"));
  EXPECT_TRUE(contains(problem(folder.write("text.wav", "not audio at all")), "text.wav as audio"));
  EXPECT_TRUE(contains(problem(folder.write("empty.wav", Samples())), "empty.wav has no samples"));
  EXPECT_TRUE(contains(problem(folder.write("nan.wav", Samples{0, NAN, 0})), "not finite"));
}

TEST(Clip, ReadsOneChannelAndZerosPastTheEnd) {
  const ScratchFolder folder;
  const Clip clip(folder.write("a.wav", Audio{8000, {{1, 2, 3}, {4, 5, 6}}}), 8000);
  EXPECT_EQ(clip.read(1, {1, 4}), (Samples{5, 6, 0, 0}));
}

TEST(Clip, ResamplingKeepsAToneInPlace) {
  const ScratchFolder folder;
  const Clip clip(folder.write("a.wav", Audio{44100, {sine(44100, 440.0 / 44100)}}), 16000);
  const Samples wanted = sine(16000, 440.0 / 16000);
  EXPECT_EQ(clip.length(), 16000);
  EXPECT_TRUE(all_near(clip.read(0, {5001, 1000}), std::span(wanted).subspan(5001, 1000), 1e-4));
}

TEST(Clip, AResampledCropEqualsThatSpanOfTheWhole) {
  const ScratchFolder folder;
  for (const Index rate : {8000, 22050, 48000}) {
    const Clip clip(folder.write("a.flac", Audio{rate, {uniform_noise(rate + 7, 1, 0.5)}}), 16000);
    const Samples whole = clip.read_all().channels[0];
    for (const Index first : {Index{0}, Index{7777}, clip.length() - 500}) {
      EXPECT_TRUE(all_near(clip.read(0, {first, 500}), std::span(whole).subspan(first, 500), 1e-5))
          << rate;
    }
  }
}

}  // namespace
}  // namespace tutti::test
