#include <fcntl.h>

#include "data/audio/io/audio_pipe.h"
#include "support/audio_bytes.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

void expect_in_file_and_pipe(const WaveParts& parts, const Samples& samples) {
  const ScratchFolder folder;
  const Path path = folder.write("a.wav", wave_bytes(parts, samples));
  EXPECT_EQ(read_audio(path, {0, probe_audio(path).frames}).channels.at(0), samples);
  Channels piped(1);
  PipeReader({::open(path.c_str(), O_RDONLY), "pipe"}, {})
      .play([&](const Channels& frames) { append_frames(piped, frames); }, 1000);
  EXPECT_EQ(piped[0], samples);
}

// The low byte of some sizes looks like a letter of a chunk's name.
TEST(WaveHeader, AnOddChunkIsPassedAtAnyLengthWithOrWithoutItsPadding) {
  for (const Index length : {1, 16, 33, 4000, 4096}) {
    Samples samples(length);
    for (Index i = 0; i < length; ++i) samples[i] = static_cast<float>(i % 100) / 128;
    for (const std::string& padding : {""s, "\0"s, " "s, "x"s}) {
      SCOPED_TRACE(std::to_string(length) + " samples, padded with '" + padding + "'");
      expect_in_file_and_pipe({.chunks = "note\3\0\0\0abc"s + padding}, samples);
    }
  }
}

TEST(WaveHeader, APipeTakesTheFormsThatAFileDoes) {
  for (const WaveParts& parts :
       {WaveParts{.width = 3, .extensible = true}, WaveParts{.big_endian = true},
        WaveParts{.rf64 = true}, WaveParts{.width = 4, .floats = true, .declared = 0}}) {
    expect_in_file_and_pipe(parts, {0.5, -0.25, 0});
  }
}

}  // namespace
}  // namespace tutti::test
