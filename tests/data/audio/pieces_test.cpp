#include <fcntl.h>
#include <sndfile.h>

#include "core/error.h"
#include "data/audio/io/audio_pipe.h"
#include "data/audio/resample.h"
#include "data/audio/whole_tracks.h"
#include "recipe/recipe.h"
#include "support/audio_splits.h"

namespace tutti::test {
namespace {

constexpr auto kRatePairs = std::to_array<std::pair<Index, Index>>(
    {{48000, 16000}, {16000, 44100}, {8000, 16000}, {11027, 8000}, {8000, 8000}});

Samples in_pieces(Resampler& resampler, std::span<const float> signal, Index length) {
  Random random(1, "pieces");
  Samples result;
  for (Index done = 0; done < std::ssize(signal);) {
    const Index count = std::min(random.below(3001), std::ssize(signal) - done);
    std::ranges::copy(resampler.push(signal.subspan(done, count)), std::back_inserter(result));
    done += count;
  }
  std::ranges::copy(resampler.finish(length), std::back_inserter(result));
  return result;
}

TEST(Resampler, PiecesGiveTheSamplesOfOneCall) {
  for (const auto& rates : kRatePairs) {
    for (const Index length : {1, 50, 9001}) {
      const Samples signal = uniform_noise(length, 1);
      const auto [from, to] = rates;
      const Samples whole = resample(signal, from, to, resampled_length(length, from, to));
      Resampler plain(from, to);
      EXPECT_EQ(in_pieces(plain, signal, std::ssize(whole)), whole) << from << " to " << to;
    }
  }
}

TEST(AudioWriter, Past4GibAWavBecomesRf64AndAnAiffIsRefused) {
  constexpr Index kPieceTestFrames = Index{1} << 30;
  const auto fitting = [](Index frames, int format) {
    return fitting_format("a", {frames, 48000, 2, format | SF_FORMAT_PCM_16}) & SF_FORMAT_TYPEMASK;
  };
  EXPECT_EQ(fitting(kPieceTestFrames - 20'000, SF_FORMAT_WAV), SF_FORMAT_WAV);
  EXPECT_EQ(fitting(kPieceTestFrames, SF_FORMAT_WAV), SF_FORMAT_RF64);
  EXPECT_EQ(fitting(kPieceTestFrames, SF_FORMAT_WAVEX), SF_FORMAT_RF64);
  EXPECT_EQ(fitting(kPieceTestFrames, SF_FORMAT_FLAC), SF_FORMAT_FLAC);
  EXPECT_TRUE(contains(message_of<InputError>([&] { fitting(kPieceTestFrames, SF_FORMAT_AIFF); }),
                       "4 GiB"));

  // The file is one hole.
  const ScratchFolder folder;
  const Path path = folder.write(
      "a.wav", wav_header({kPieceTestFrames, 48000, 2, SF_FORMAT_WAV | SF_FORMAT_PCM_16}, false));
  resize_file(path, file_size(path) + 4 * kPieceTestFrames);
  const AudioInfo info = probe_audio(path);
  EXPECT_EQ(std::pair(info.frames, info.format),
            std::pair(kPieceTestFrames, SF_FORMAT_RF64 | SF_FORMAT_PCM_16));
}

TEST(AudioPipe, EverySampleFormatIsReadAndWrittenAsLibsndfileDoes) {
  const ScratchFolder folder;
  const Channels signal{uniform_noise(101, 1), uniform_noise(101, 2), uniform_noise(101, 3)};
  for (const int samples : {SF_FORMAT_PCM_U8, SF_FORMAT_PCM_16, SF_FORMAT_PCM_24, SF_FORMAT_PCM_32,
                            SF_FORMAT_FLOAT, SF_FORMAT_DOUBLE, SF_FORMAT_ALAW, SF_FORMAT_ULAW}) {
    write_audio(folder / "poured.wav", {kUnknownLength, 8000, 3, SF_FORMAT_WAV | samples},
                [&](const ChannelSink& sink) { sink(signal); });
    const Channels poured = Clip(folder / "poured.wav", 0).read_all().channels;
    for (const int container : {SF_FORMAT_WAV, SF_FORMAT_WAVEX, SF_FORMAT_RF64}) {
      write_audio(folder / "a.wav", {8000, signal}, container | samples);
      EXPECT_EQ(Clip(folder / "a.wav", 0).read_all().channels, poured) << samples;
      Descriptor pipe(::open((folder / "a.wav").c_str(), O_RDONLY), "a.wav");
      Channels got(3);
      PipeReader(std::move(pipe), std::nullopt)
          .play([&](const Channels& some) { append_frames(got, some); }, 7);
      EXPECT_EQ(got, poured) << samples << " in " << container;
    }
  }
}

TEST(WholeTracks, ALongFileGetsTheNoiseThatValidationGivesIt) {
  const ScratchFolder folder;
  constexpr Index kLength = kPieceFrames + 1001;
  folder.write("clean/a.wav", Audio{8000, {sine(kLength, 0.01), sine(kLength, 0.02, 0.1)}});
  folder.write("short/n.wav", Audio{11025, {uniform_noise(5000, 1)}});
  folder.write("long/n.wav", Audio{8000, {sine(kLength + 999, 0.3), sine(kLength + 999, 0.2)}});
  for (const auto& [mode, noise] : std::vector<std::pair<std::string, std::string>>{
           {"each", "short"}, {"joint", "long"}, {"mix", "long"}, {"joint", "builtin:pink"}}) {
    const Path recipe = folder.write(
        "r.toml", fmt::format("[data]\nsample_rate = 8000\nsegment_seconds = 1\nchannel_mode = "
                              "'{}'\n[data.train]\nclean = 'clean'\nnoise = '{}'",
                              mode, noise));
    const WholeTracks tracks(
        WholeFiles(index_afresh(read_data_options(load_recipe(recipe).table("data"))).train));
    const Track noisy = tracks.open(0).noisy;
    Channels got(noisy.channels);
    noisy.play([&](const Channels& piece) { append_frames(got, piece); }, 100'001);
    const Index count = tracks.split().channels.count;
    for (Index example = 0; example < tracks.examples(0).count; ++example) {
      EXPECT_TRUE(all_near(interleaved(channels_of(got, {example * count, count})),
                           tracks.files().load(example).noisy, 1e-6))
          << mode << " " << noise;
    }
  }
}

}  // namespace
}  // namespace tutti::test
