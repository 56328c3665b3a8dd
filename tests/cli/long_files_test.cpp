#include <sndfile.h>

#include <csignal>

#include "core/duration.h"
#include "data/audio/io/audio_pipe.h"
#include "support/program.h"
#include "support/training.h"

namespace tutti::test {
namespace {

/// Has tiny models at 8 kHz: `causal` and `both_ways` are Demucs, and both normalize.
class EnhanceInPieces : public testing::Test {
 protected:
  void import(const std::string& name, std::string flags = "") const {
    const std::map<std::string, std::string> fixtures{{"causal", "pytorch/adam"},
                                                      {"both_ways", "pytorch/adamw"},
                                                      {"mask", "enhancers/mask"},
                                                      {"joint", "enhancers/mask_stereo"}};
    if (name == "joint") flags += " --set data.sample_rate=8000 --set data.channel_mode=joint";
    const std::string stem = fixture(fixtures.at(name));
    ASSERT_TRUE(ended_with(
        run_tutti(folder, fmt::format("import '{0}.toml' '{0}.start.safetensors' --out {1} {2}",
                                      stem, name, flags)),
        0));
  }

  Finished enhance(const std::string& arguments) const {
    return run_tutti(folder, "enhance " + arguments);
  }

  std::string shell(const std::string& script) const { return with_tutti(folder, script); }
  Finished run_shell(const std::string& script) const { return run_script(folder, script); }

  /// Interleaved.
  Samples samples_of(const std::string& name) const {
    return interleaved(Clip(folder / name, 0).read_all().channels);
  }

  Samples enhanced(const std::string& arguments) const {
    EXPECT_TRUE(ended_with(enhance(arguments + " --out out.wav"), 0));
    return samples_of("out.wav");
  }

  /// Two channels at different levels, which grow.
  Samples write_stereo(Index rate, Index length) const {
    Channels channels{uniform_noise(length, 1, 0.5), uniform_noise(length, 2, 0.1)};
    for (Index t = 0; t < length; ++t) channels[0][t] *= static_cast<float>(t + 1) / length;
    folder.write("in.wav", Audio{rate, channels});
    return interleaved(channels);
  }

  bool has_partial_file() const {
    return std::ranges::any_of(
        std::filesystem::recursive_directory_iterator(folder.path()),
        [](const auto& entry) { return entry.path().extension() == ".partial"; });
  }

  const ScratchFolder folder;
};

TEST_F(EnhanceInPieces, AModelThatCanStreamGivesTheWholeFilesResultAtAnyChunk) {
  write_stereo(11025, 12'345);
  for (const std::string model : {"causal", "joint"}) {
    import(model);
    EXPECT_TRUE(all_near(enhanced(model + " in.wav --chunk-seconds 0.1"),
                         enhanced(model + " in.wav"), 1e-6));
  }
  import("causal", "--set data.channel_mode=mix");
  EXPECT_TRUE(
      all_near(enhanced("causal in.wav --chunk-seconds 0.1"), enhanced("causal in.wav"), 1e-6));
}

TEST_F(EnhanceInPieces, AnyOtherCrossFadesChunksThatOverlapByAQuarter) {
  import("both_ways");
  const Samples signal = uniform_noise(1300, 1, 0.5);
  const auto alone = [&](Index first, Index end) {
    folder.write("part.wav", Samples(signal.begin() + first, signal.begin() + end));
    return enhanced("both_ways part.wav");
  };
  Samples wanted = alone(0, 800);
  const Samples second = alone(600, 1300);
  wanted.resize(1300);
  for (Index t = 0; t < 700; ++t) {
    const double rise = t < 200 ? 0.5 - 0.5 * std::cos(M_PI * (t + 0.5) / 200) : 1;
    wanted[600 + t] = static_cast<float>((1 - rise) * wanted[600 + t] + rise * second[t]);
  }
  folder.write("in.wav", signal);
  EXPECT_TRUE(all_near(enhanced("both_ways in.wav --chunk-seconds 0.1"), wanted, 1e-6));
  EXPECT_EQ(enhanced("both_ways in.wav --chunk-seconds 0.1625"), alone(0, 1300));
  folder.write("long.wav", Samples(30 * 8000 + 1));
  EXPECT_TRUE(ended_with(enhance("both_ways long.wav --out a.wav"), 0, "more than 30 s"));
  EXPECT_TRUE(ended_with(enhance("both_ways in.wav --stream --out a.wav"), 2, "cannot stream: "));
}

TEST_F(EnhanceInPieces, TheDryMixIsAlignedAndKeepsTheInputsBandwidth) {
  import("mask");
  const Samples input = write_stereo(44100, 5000);
  Samples wanted = enhanced("mask in.wav");
  for (std::size_t i = 0; i < wanted.size(); ++i) wanted[i] = 0.75F * wanted[i] + 0.25F * input[i];
  EXPECT_TRUE(all_near(enhanced("mask in.wav --dry-mix 0.25 --stream"), wanted, 1e-5));
  EXPECT_EQ(enhanced("mask in.wav --dry-mix 1"), input);
}

TEST_F(EnhanceInPieces, AMostReductionIsTheDryMixOfThatLevel) {
  import("mask");
  write_stereo(8000, 900);
  EXPECT_TRUE(all_near(enhanced("mask in.wav --max-reduction-db 20"),
                       enhanced("mask in.wav --dry-mix 0.1"), 1e-7));
  EXPECT_TRUE(ended_with(enhance("mask in.wav --out a.wav --max-reduction-db 6 --dry-mix 0.5"), 2,
                         "give one of them"));
  EXPECT_TRUE(ended_with(enhance("mask in.wav --out a.wav --max-reduction-db -6"), 2, "from 0 to"));
}

TEST_F(EnhanceInPieces, AFolderGivesTheSameBytesOnAnyNumberOfReplicas) {
  import("causal");
  folder.write_pairs("in", {900, 10, 3000});
  const Finished one = enhance("causal in --out out --chunk-seconds 0.2 --json --replicas 1");
  std::filesystem::rename(folder / "out", folder / "one");
  EXPECT_EQ(enhance("causal in --out out --chunk-seconds 0.2 --json --replicas 4").out, one.out);
  for (const std::string name : {"/clean/0.wav", "/clean/2.wav", "/noisy/1.wav", "/noisy/2.wav"}) {
    EXPECT_EQ(folder.read("out" + name), folder.read("one" + name));
  }
  EXPECT_EQ(run_tutti(folder, "score in out --json --replicas 4").out,
            run_tutti(folder, "score in out --json --replicas 1").out);
  EXPECT_TRUE(contains(run_tutti(folder, "enhance causal in --out out", true).out, "#] 6/6 files"));
}

TEST_F(EnhanceInPieces, NoSpellingOfAnInputIsWrittenOver) {
  import("mask");
  write_stereo(8000, 100);
  const std::string before = folder.read("in.wav");
  create_symlink(folder / "in.wav", folder / "soft.wav");
  create_hard_link(folder / "in.wav", folder / "hard.wav");
  create_symlink(folder / "mask", folder / "model.wav");
  for (const std::string out : {"soft.wav", "hard.wav", "new/../in.wav", "model.wav"}) {
    EXPECT_TRUE(ended_with(enhance("mask in.wav --out " + out), 2, "is an input")) << out;
  }
  EXPECT_TRUE(ended_with(run_shell("$0 enhance mask - --out in.wav < in.wav"), 2, "is an input"));
  EXPECT_TRUE(ended_with(run_shell("$0 enhance mask in.wav --out - >> in.wav"), 2, "is an input"));
  EXPECT_EQ(folder.read("in.wav"), before);
}

TEST_F(EnhanceInPieces, AFailureOrASignalLeavesNoPartialFileAndTheOldOutput) {
  import("mask");
  folder.write("out.wav", "old");
  Samples spoilt = sine(20'000, 0.01);
  folder.write("good.wav", spoilt);
  spoilt[19'000] = NAN;
  folder.write("in.wav", spoilt);
  EXPECT_TRUE(
      ended_with(enhance("mask in.wav --out out.wav --stream --overwrite"), 2, "not finite"));
  EXPECT_TRUE(
      ended_with(run_shell("ulimit -f 20; $0 enhance mask good.wav --out out.wav --overwrite"), 1,
                 "cannot write out.wav"));
  ASSERT_TRUE(ended_with(run_shell("mkfifo pipe"), 0));
  for (const int signal : {SIGINT, SIGTERM}) {
    Running running(folder, shell("exec $0 enhance mask - --raw s16le --rate 8000 --channels 1 "
                                  "--out out.wav --overwrite <> pipe"));
    ASSERT_TRUE(running.wait_until([&] { return has_partial_file(); }));
    running.signal(signal);
    EXPECT_EQ(running.finish().status, 128 + signal);
  }
  EXPECT_FALSE(has_partial_file());
  EXPECT_EQ(folder.read("out.wav"), "old");
}

TEST_F(EnhanceInPieces, AContainerThatIsTooSmallIsRefusedBeforeAnyWork) {
  import("mask");
  constexpr Index kFrames = Index{1} << 30;
  const Path hole = folder.write(
      "in/b.wav", wav_header({kFrames, 8000, 2, SF_FORMAT_WAV | SF_FORMAT_PCM_16}, false));
  resize_file(hole, file_size(hole) + 4 * kFrames);
  EXPECT_TRUE(ended_with(enhance("mask in/b.wav --out a.aiff"), 2, "4 GiB"));
}

TEST_F(EnhanceInPieces, AStreamEqualsTheOfflineResultAtAnyRateAndBlock) {
  import("mask");
  import("causal", "--set model.normalize=false");
  for (const Index rate : {8000, 44100, 5512}) {
    write_stereo(rate, 4321);
    for (const std::string model : {"mask", "causal"}) {
      const Samples offline = enhanced(model + " in.wav");
      const std::string block = rate == 44100 ? "" : " --block-ms 13";
      EXPECT_TRUE(
          all_near(enhanced(fmt::format("{} in.wav --stream{}", model, block)), offline, 1e-5))
          << model << " at " << rate;
    }
  }
}

TEST_F(EnhanceInPieces, APipeGivesWhatAFileGivesHoweverItIsCut) {
  import("causal");
  const std::string raw = " --raw f32le --rate 11025 --channels 2 --out -";
  folder.write("in.raw", std::string(bytes_in(write_stereo(11025, 3000))));
  for (const std::string flags : {" --stream", " --chunk-seconds 0.1"}) {
    const std::string wanted(bytes_in(enhanced("causal in.wav" + flags)));
    const Finished cut = run_shell(
        fmt::format("dd if=in.raw bs=37 2>/dev/null | $0 enhance causal -{}{}", raw, flags));
    EXPECT_TRUE(ended_with(cut, 0));
    EXPECT_TRUE(cut.out == wanted) << flags;
    EXPECT_TRUE(enhance(fmt::format("causal in.wav{}{}", raw, flags)).out == wanted) << flags;
  }
}

TEST_F(EnhanceInPieces, AWavInAPipeMayNotKnowItsLength) {
  import("mask");
  const Samples signal = sine(999, 0.01);
  write_audio(folder / "in.wav", {8000, {signal}}, SF_FORMAT_WAV | SF_FORMAT_PCM_16);
  const Samples wanted = enhanced("mask in.wav --stream");
  // As ffmpeg and sox guess it, and as a recorder leaves it.
  for (const std::string& size : {"\xff\xff\xff\xff"s, "\x00\xf0\xff\x7f"s, "\0\0\0\0"s}) {
    folder.write("guessed", folder.read("in.wav").replace(40, 4, size));
    const Finished run = run_shell(
        "cat guessed | $0 enhance mask - --stream --out - > a.wav && "
        "cat guessed | $0 enhance mask - --stream --out b.flac");
    ASSERT_TRUE(ended_with(run, 0));
    EXPECT_FALSE(contains(run.err, "warning"));
    EXPECT_EQ(samples_of("a.wav"), wanted);
    EXPECT_EQ(samples_of("b.flac"), wanted);
    EXPECT_EQ(probe_audio(folder / "a.wav").format, SF_FORMAT_WAV | SF_FORMAT_PCM_16);
  }
  EXPECT_TRUE(run_shell("(cat in.wav; echo LIST) | $0 enhance mask - --stream --out - | cat").out ==
              folder.read("out.wav"));
  EXPECT_TRUE(ended_with(run_shell("head -c 244 in.wav | $0 enhance mask - --out c.wav"), 0,
                         "ended after 100 of the 999 samples"));
}

TEST_F(EnhanceInPieces, AStreamTrailsAnOpenPipeByNoMoreThanItsLatency) {
  import("causal");
  write_stereo(48000, 100);
  const nlohmann::json json = enhance("causal in.wav --out a.wav --stream --json").json();
  EXPECT_GT(json.at("real_time_factor"), 0);
  const double latency = json.at("per_file")[0].at("latency_ms");
  EXPECT_LT(latency, 64);

  // tutti holds the pipe's other end itself, so its input never ends.
  folder.write("in.raw", std::string(bytes_in(sine(9600, 0.01))));
  folder.write("out.raw", "");
  Running running(folder,
                  shell("mkfifo pipe; exec <> pipe; cat in.raw > pipe; exec $0 enhance causal "
                        "- --raw f32le --rate 48000 --channels 1 --stream --out - > out.raw"));
  const Stopwatch patience;
  const auto written = [&] { return static_cast<double>(file_size(folder / "out.raw")) / 4 / 48; };
  running.wait_until([&] { return written() >= 200 - latency || patience.seconds() > 120; });
  EXPECT_GE(written(), 200 - latency);
}

TEST_F(EnhanceInPieces, IntegersInAPipeClipWithAWarningAndAClosedPipeEndsIt) {
  import("mask");
  folder.write("in.wav", Samples{0.5, 3, -3});
  const Finished run = enhance("mask in.wav --dry-mix 1 --raw s16le --out -");
  EXPECT_TRUE(ended_with(run, 0, "2 samples clipped in stdout"));
  EXPECT_EQ(run.out, "\x00\x40\xff\x7f\x00\x80"s);
  EXPECT_TRUE(ended_with(
      run_shell("($0 enhance mask - --raw s16le --rate 8000 --channels 1 --stream --out - "
                "< /dev/zero; echo status $? >&2) | head -c 100"),
      0, "its reader has closed it\nstatus 1"));
}

TEST_F(EnhanceInPieces, BadUsageAndBadPipesAreNamed) {
  import("joint");
  write_stereo(8000, 100);
  folder.write("nan.raw", std::string(bytes_in(Samples{0, NAN})));
  const std::string raw = "--raw f32le --rate 8000 --channels ";
  for (const auto& [arguments, message] : std::map<std::string, std::string>{
           {"in.wav --out a.wav --dry-mix 1.5", "not a number from 0 to 1"},
           {"in.wav --out a.wav --chunk-seconds nan", "not a number"},
           {"in.wav --out a.wav --block-ms 5", "needs --stream"},
           {"in.wav --out a.wav --stream --chunk-seconds 1", "has no chunks"},
           {"in.wav --out a.wav --raw s16le", "describes a pipe"},
           {"in.wav --out - --json", "both need stdout"},
           {"in.wav --out - --raw s16le --rate 9000", "at 8000 Hz; --rate and --channels describe"},
           {"in.wav - --out a.wav", "one recording"},
           {"- --out a/", "is a folder"},
           {"- --out a.wav --raw s16le", "needs --rate and --channels"},
           {"- --out a.wav", "ended before its first sample"},
           {"- --out a.wav < joint", "does not start as a WAV"},
           {"- --out a.wav " + raw + "2", "stdin has no samples"},
           {"- --out a.wav " + raw + "1", "takes 2 jointly"},
           {"- --out a.wav " + raw + "2 < nan.raw", "not finite"}}) {
    EXPECT_TRUE(ended_with(run_shell("$0 enhance joint " + arguments), 2, message)) << arguments;
  }
  EXPECT_FALSE(exists(folder / "a.wav"));
}

// Validation in training takes a file whole.
TEST_F(EnhanceInPieces, EvaluateAndScoreGiveALongFileTheScoresOfTheWhole) {
  write_ragged_recipe(folder);
  folder.write_pairs("valid", {kPieceFrames + 777, 20});
  const Finished trained = run_tutti(
      folder, "train ragged.toml --out run --json --set train.epochs=1 --set model.resample=1");
  ASSERT_TRUE(ended_with(trained, 0));
  const Finished run = run_tutti(
      folder, "evaluate run --json --save-audio s --external 'bytes=stat -c %s {estimate}'");
  ASSERT_TRUE(ended_with(run, 0));
  const nlohmann::json evaluated = run.json();
  const nlohmann::json scored =
      run_tutti(folder, "score valid/clean s --recipe ragged.toml --json").json();
  for (const std::string key : {"loss", "l1", "stft.convergence", "stft.log_magnitude", "si_sdr",
                                "snr", "stoi", "estoi", "segmental_snr", "lsd"}) {
    const double whole = trained.json().at("valid." + key);
    EXPECT_NEAR(evaluated.at(key), whole, 1e-4 * (1 + std::abs(whole))) << key;
    EXPECT_EQ(scored.at(key), evaluated.at(key)) << key;
  }
  EXPECT_EQ(evaluated["per_file"][0]["bytes"], 44 + 2 * (kPieceFrames + 777));
}

TEST_F(EnhanceInPieces, EvaluateScoresTheStreamThatEnhanceGives) {
  write_ragged_recipe(folder);
  ASSERT_TRUE(ended_with(run_tutti(folder, "train ragged.toml --out run"), 0));
  const nlohmann::json offline = run_tutti(folder, "evaluate run --json").json();
  const nlohmann::json live =
      run_tutti(folder, "evaluate run --json --stream --save-audio s").json();
  EXPECT_EQ(samples_of("s/0.wav"), enhanced("run valid/noisy/0.wav --stream"));
  EXPECT_EQ(live["per_file"][0]["snr"],
            run_tutti(folder, "score valid/clean/0.wav out.wav --json").json()["snr"]);
  EXPECT_NE(live["snr"], offline["snr"]);
  EXPECT_EQ(live["origin"]["settings"].at("evaluate.stream"), "true");
  EXPECT_NE(run_tutti(folder, "evaluate run --json --set model.normalize=false").json()["snr"],
            offline["snr"]);
}

}  // namespace
}  // namespace tutti::test
