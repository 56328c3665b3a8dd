// Audio as programs really write it, and as it gets damaged.
#include <fstream>

#include "core/error.h"
#include "core/random.h"
#include "data/audio/audio_cache.h"
#include "data/audio/audio_facts.h"
#include "data/audio/clip.h"
#include "support/audio_bytes.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

class AudioForms : public testing::Test {
 protected:
  Samples read(const std::string& bytes, const std::string& name = "a.wav") const {
    const Clip clip(folder.write(name, bytes), 0);
    EXPECT_EQ(clip.read(0, {1, 2}).at(1), clip.read_all().channels[0].at(2));
    return interleaved(clip.read_all().channels);
  }
  std::string refusal(const std::string& bytes) const {
    return message_of<InputError>([&] { examine_audio(folder.write("bad.wav", bytes)); });
  }
  /// By libsndfile.
  std::string encoded(const std::string& name, const Samples& samples, Index rate = 8000) const {
    folder.write(name, Audio{rate, {samples}});
    return folder.read(name);
  }

  /// Three channels make an odd number of bytes at odd widths.
  const Samples steps{0, 0.5, -0.5, -1, 127 / 128.0, 1 / 128.0, -1 / 128.0, 0.25, 0.75};
  ScratchFolder folder;
};

/// Quiet at first and then loud, so that the first packets say little of the bit rate.
Samples swelling(Index count) {
  Samples samples = uniform_noise(count, 1, 0.2);
  const Samples tone = sine(count, 0.031, 0.3);
  for (Index i = 0; i < count; ++i) samples[i] = i < 4000 ? 0 : samples[i] + tone[i];
  return samples;
}

/// From its second packet on, so without the header that states its length.
std::string without_length(const std::string& mp3) {
  return mp3.substr(mp3.find(mp3.substr(0, 2), mp3.find("LAME") + 40));
}

TEST_F(AudioForms, EveryWidthAndHeaderOfWavGivesTheSameSamples) {
  for (Index width = 1; width <= 8; ++width) {
    for (WaveParts parts :
         {WaveParts{}, {.big_endian = true}, {.extensible = true}, {.rf64 = true}}) {
      parts.width = width;
      parts.channels = 3;
      EXPECT_EQ(read(wave_bytes(parts, steps)), steps) << width;
      parts.bits = 8 * width - 3;
      EXPECT_EQ(read(wave_bytes(parts, steps)), steps) << width;
    }
  }
  std::string from_sox = wave_bytes({.width = 3, .big_endian = true, .extensible = true}, steps);
  EXPECT_EQ(read(from_sox.replace(44, 4, "\0\1\0\0"s)), steps);
  EXPECT_EQ(read(wave_bytes({.width = 4, .bits = 20}, steps)), steps);
  EXPECT_EQ(read(wave_bytes({.width = 4, .bits = 24, .extensible = true}, steps)), steps);
}

TEST_F(AudioForms, FloatsBeyondFullScaleAreKept) {
  const Samples loud{3, -70'000, 1e-3};
  for (const Index width : {4, 8}) {
    EXPECT_EQ(read(wave_bytes({.width = width, .floats = true}, loud)), loud);
    EXPECT_EQ(
        read(wave_bytes({.width = width, .floats = true, .big_endian = true, .declared = 0}, loud)),
        loud);
  }
}

TEST_F(AudioForms, AFileWrittenToAPipeIsReadToItsEnd) {
  for (const Index size : {0L, 0x7FFF'F000L, 0x7FFF'FFFFL, 0x8000'0000L, 0xFFFF'FFFFL}) {
    EXPECT_EQ(read(wave_bytes({.declared = size}, steps)), steps) << size;
  }
  EXPECT_EQ(read(wave_bytes({.rf64 = true, .declared = 0}, steps)), steps);
  EXPECT_EQ(read(piped_caf_bytes(steps)), steps);
  // As libsndfile writes it there: with its header three times.
  const std::string w64 = encoded("a.w64", steps);
  const std::size_t first = w64.find("data") + 24;
  const std::string header = w64.substr(0, first - 8) + little_endian(24, 8);
  EXPECT_EQ(read(header + header + w64.substr(first, 18) + header), steps);
  const Samples many = read(encoded("a.flac", swelling(20'000)));
  std::string flac = folder.read("a.flac");
  flac.replace(22, 4, 4, '\0');
  EXPECT_EQ(read(flac), many);
  EXPECT_TRUE(contains(refusal(flac.substr(0, flac.size() - 100)), "cut short"));
}

TEST_F(AudioForms, OddChunksAndTagsChangeNothing) {
  const std::string odd = "note" + little_endian(3, 4) + "abc";
  EXPECT_EQ(read(wave_bytes({.chunks = odd + '\0'}, steps)), steps);
  EXPECT_EQ(read(wave_bytes({.chunks = odd}, steps)), steps);
  const std::string large(6000, 'x');
  EXPECT_EQ(
      read(wave_bytes({.width = 1, .tail = "\0junk"s + little_endian(6000, 4) + large}, steps)),
      steps);
  EXPECT_EQ(read(wave_bytes({}, steps) + "ID3\3" + large), steps);
  EXPECT_EQ(read(wave_bytes({}, steps) + std::string(8192, '\0')), steps);
}

TEST_F(AudioForms, TheContentTellsTheFormatWhateverTheName) {
  for (const char* name : {"a.w64", "a.rf64", "a.aiff", "a.caf", "a.flac", "a.au", "a.sph"}) {
    EXPECT_EQ(read(encoded(name, steps), "b.MP3"), steps) << name;
  }
  const Samples tone = sine(8000, 0.03);
  for (const char* name : {"a.ogg", "a.opus", "a.mp3"}) {
    const Samples decoded = read(encoded(name, tone), "b.WAV");
    ASSERT_EQ(decoded.size(), tone.size()) << name;
    EXPECT_TRUE(
        all_near(std::span(decoded).subspan(1000, 6000), std::span(tone).subspan(1000, 6000), 0.06))
        << name;
  }
}

TEST_F(AudioForms, AnMp3WithoutAStatedLengthIsCountedAndNotEstimated) {
  const Samples whole = read(encoded("a.mp3", swelling(40'000)));
  const Samples bare = read("ID3\3\0\0\0\0\0\2\0\0"s + without_length(folder.read("a.mp3")));
  // The encoder's and decoder's delay, which only that header tells.
  constexpr Index kDelay = 576 + 529;
  EXPECT_NEAR(bare.size(), whole.size() + kDelay + 576, 576);
  EXPECT_TRUE(all_near(std::span(bare).subspan(kDelay, whole.size()), whole, 1e-6));
}

TEST_F(AudioForms, ACropOfALossyFileEqualsThatSpanOfTheWhole) {
  const Samples sound = swelling(Index{8000} * 80);
  for (const std::string end : {".ogg", ".opus", ".mp3"}) {
    encoded("short" + end, Samples(sound.begin(), sound.begin() + 30'000));
    encoded("long" + end, sound);
  }
  folder.write("bare.mp3", without_length(folder.read("long.mp3")));
  Random random(1, "crops");
  for (const char* name :
       {"short.ogg", "short.opus", "short.mp3", "long.ogg", "long.opus", "long.mp3", "bare.mp3"}) {
    const Clip clip(folder / name, 0);
    const Samples whole = clip.read_all().channels[0];
    for (int crop = 0; crop < 8; ++crop) {
      const Index first = clip.length() - 500 - (crop == 0 ? 0 : random.below(clip.length() - 500));
      EXPECT_TRUE(all_near(clip.read(0, {first, 500}), std::span(whole).subspan(first, 500),
                           clip.length() > 30'000 ? 1e-6 : 0))
          << name << " at " << first;
    }
  }
}

TEST_F(AudioForms, AFileCutShortIsRefusedInEveryContainer) {
  const Samples sound = swelling(60'000);
  for (const char* name : {"a.wav", "a.w64", "a.rf64", "a.aiff", "a.caf", "a.flac", "a.au", "a.sph",
                           "a.ogg", "a.opus", "a.mp3"}) {
    const std::string whole = encoded(name, sound);
    for (const std::size_t percent : {55, 90}) {
      const std::string message = refusal(whole.substr(0, whole.size() * percent / 100));
      EXPECT_TRUE(contains(message, "bad.wav is")) << name;
      EXPECT_TRUE(contains(message, "cut short")) << name;
    }
  }
}

TEST_F(AudioForms, WhatWouldBeReadOnlyInPartIsRefused) {
  const Samples sound = swelling(30'000);
  EXPECT_TRUE(contains(refusal(""), "bad.wav is empty"));
  EXPECT_TRUE(contains(refusal(wave_bytes({.tail = "LIST\0\0\0\0"s}, {})), "has no samples"));
  EXPECT_TRUE(contains(refusal(wave_bytes({.declared = 100}, Samples(5000, 0.5))),
                       "goes on for 9900 bytes"));
  for (const char* name : {"a.wav", "a.w64", "a.aiff", "a.au", "a.caf", "a.sph"}) {
    EXPECT_TRUE(contains(refusal(encoded(name, sound) + encoded(name, sound)), "goes on for"))
        << name;
  }
  EXPECT_TRUE(
      contains(refusal(encoded("a.flac", sound) + encoded("a.flac", sound)), "several FLAC"));
  EXPECT_TRUE(
      contains(refusal(encoded("a.ogg", sound) + encoded("b.ogg", sound)), "several Ogg streams"));
  EXPECT_TRUE(contains(refusal(encoded("a.mp3", sound) + encoded("b.mp3", sound, 44'100)),
                       "changes its rate"));
  EXPECT_TRUE(
      contains(refusal(wave_bytes({.width = 4, .floats = true}, {0, INFINITY, 0})), "not finite"));
  for (const char* name : {"a.flac", "a.ogg", "a.opus"}) {
    std::string holed = encoded(name, sound);
    holed.replace(holed.size() / 2, 50, 50, 'x');
    EXPECT_TRUE(contains(refusal(holed), "damaged")) << name;
  }
}

TEST_F(AudioForms, ChannelsPastTheLimitAreRefused) {
  EXPECT_EQ(read(wave_bytes({.channels = 256}, Samples(768))).size(), 768U);
  EXPECT_TRUE(contains(refusal(wave_bytes({.channels = 257}, Samples(257))),
                       "257 channels; the limit is 256"));
}

TEST_F(AudioForms, ACropOfTenHoursReadsOnlyTheCrop) {
  // The file is a hole, but for its end.
  constexpr Index kFrames = Index{8000} * 3600 * 10;
  const Path path =
      folder.write("long.wav", wave_bytes({.rf64 = true, .declared = 2 * kFrames}, {}));
  resize_file(path, file_size(path) + 2 * (kFrames - 1));
  std::ofstream(path, std::ios::app) << little_endian(0x4000, 2);
  const auto bytes_read = [] {
    std::string name;
    Index count = 0;
    std::ifstream("/proc/self/io") >> name >> count;
    return count;
  };
  const Index before = bytes_read();
  const Clip clip(path, {probe_audio(path)}, 0, std::make_shared<AudioCache>(Index{1} << 32));
  EXPECT_EQ(clip.read(0, {kFrames - 8000, 8000}).back(), 0.5);
  EXPECT_LT(bytes_read() - before, 200'000);
}

}  // namespace
}  // namespace tutti::test
