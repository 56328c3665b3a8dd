// Channels stay with their loudspeakers from one container to another.
#include <fcntl.h>
#include <sndfile.h>

#include "core/error.h"
#include "data/audio/augment/filters.h"
#include "data/audio/io/audio_pipe.h"
#include "support/audio_bytes.h"
#include "support/samples.h"

// libvorbis loses a table of its own whenever it sets up a 5.1 encoder.
// NOLINTNEXTLINE
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_suppressions() {
  return "leak:vorbis_encode_setup_init\n";
}

namespace tutti::test {
namespace {

constexpr Index kFrames = 4800;

void write_one_channel(const Path& path, Index channels, Index loud, Speakers speakers) {
  AudioInfo info{.frames = kFrames,
                 .rate = 48'000,
                 .channels = channels,
                 .format = SF_FORMAT_PCM_16,
                 .speakers = speakers};
  info.format = output_format(path, info);
  Channels all(channels, Samples(kFrames));
  all[loud] = sine(kFrames, 0.02);
  write_audio(path, info, [&](const ChannelSink& sink) { sink(all); });
}

Index loudest(const Channels& channels) {
  return std::ranges::max_element(channels, {}, [](const Samples& x) { return energy_of({x}); }) -
         channels.begin();
}

/// As the file has them, without tutti's reader.
Index loudest_stored(const Path& path) {
  SF_INFO info{};
  SNDFILE* file = sf_open(path.c_str(), SFM_READ, &info);
  Samples samples(kFrames * info.channels);
  sf_readf_float(file, samples.data(), kFrames);
  sf_close(file);
  return loudest(separated(samples, info.channels));
}

TEST(Speakers, TheCentreIsThirdInWavAndFlacButSecondInOgg) {
  const ScratchFolder folder;
  for (const auto& [name, place] :
       {std::pair{"a.wav", 2}, {"a.flac", 2}, {"a.caf", 2}, {"a.ogg", 1}, {"a.opus", 1}}) {
    SCOPED_TRACE(name);
    write_one_channel(folder / name, 6, 2, 0x3F);
    EXPECT_EQ(loudest_stored(folder / name), place);
    EXPECT_EQ(loudest(read_audio(folder / name, {0, kFrames}).channels), 2);
    EXPECT_EQ(probe_audio(folder / name).speakers, 0x3FU);
  }
  // The back right is what Ogg has in the place of WAV's last but one, and the LFE is last.
  write_one_channel(folder / "b.ogg", 6, 5, 0x60F);
  EXPECT_EQ(loudest_stored(folder / "b.ogg"), 4);
}

TEST(Speakers, AWavKeepsItsMaskOrItsLackOfOne) {
  const ScratchFolder folder;
  for (const Speakers mask : {0x107U, 0x33U, 0U}) {
    for (const char* name : {"a.wav", "a.rf64"}) {
      write_one_channel(folder / name, 4, 2, mask);
      EXPECT_EQ(probe_audio(folder / name).speakers, mask) << name;
    }
    const AudioInfo info{
        .frames = 1, .rate = 8000, .channels = 4, .format = float_wav_format(), .speakers = mask};
    const Path piped = folder.write("piped.wav", wav_header(info, false) + std::string(16, '\0'));
    EXPECT_EQ(probe_audio(piped).speakers, mask);
    EXPECT_EQ(PipeReader({::open(piped.c_str(), O_RDONLY), "pipe"}, {}).info().speakers, mask);
  }
  write_one_channel(folder / "a.wav", 4, 2, 0x107);
  EXPECT_EQ(folder.read("a.wav").substr(40, 4), little_endian(0x107, 4));
}

TEST(Speakers, AContainerThatWouldMoveThemIsRefused) {
  const ScratchFolder folder;
  for (const char* name : {"a.flac", "a.ogg", "a.w64"}) {
    EXPECT_TRUE(
        contains(message_of<InputError>([&] { write_one_channel(folder / name, 4, 2, 0x107); }),
                 "write a .wav"));
    EXPECT_FALSE(exists(folder / name));
  }
}

}  // namespace
}  // namespace tutti::test
