// The plugin as hosts load it.
#include <dlfcn.h>
#include <fmt/format.h>
#include <ladspa.h>

#include <mutex>

#include "cpu/gemm/gemm.h"
#include "real_time_watch.h"
#include "support/model_files.h"
#include "support/program.h"
#include "support/streaming_layers.h"

namespace tutti::test {
namespace {

class PluginHost {
 public:
  PluginHost(Index channels, Index rate)
      : channels_(channels),
        plugin_(reinterpret_cast<LADSPA_Descriptor_Function>(
            ::dlsym(::dlopen(TUTTI_PLUGIN, RTLD_NOW), "ladspa_descriptor"))(channels - 1)),
        handle_(plugin_->instantiate(plugin_, rate), plugin_->cleanup) {
    if (!opened()) return;
    plugin_->connect_port(handle_.get(), 0, &max_reduction_db);
    plugin_->connect_port(handle_.get(), 1, &latency);
    activate();
  }

  bool opened() const { return handle_ != nullptr; }
  void activate() { plugin_->activate(handle_.get()); }

  /// In place.
  void run(Channels& sound, Range frames) {
    for (Index port = 0; port < 2 * channels_; ++port) {
      plugin_->connect_port(handle_.get(), 2 + port, sound[port % channels_].data() + frames.first);
    }
    plugin_->run(handle_.get(), frames.count);
  }

  float max_reduction_db = 100;
  float latency = -1;

 private:
  Index channels_;
  const LADSPA_Descriptor* plugin_;
  std::unique_ptr<void, void (*)(void*)> handle_;
};

class Plugin : public testing::Test {
 protected:
  void SetUp() override { ::unsetenv("TUTTI_MODEL"); }
  void choose(const std::string& model, const std::string& data = "") const {
    ::setenv("TUTTI_MODEL", write_fresh_model(folder, model, data).c_str(), 1);
  }

  static void expect_real_time(Index channels, Index rate) {
    PluginHost host(channels, rate);
    ASSERT_TRUE(host.opened());
    Channels sound(channels, uniform_noise(rate, 1, 0.1));
    const RealTimeFaults faults = faults_of([&] {
      for (Index at = 0, size = 0; at + size < rate; at += size, size = (7 * size + 1) % 1500) {
        host.max_reduction_db = static_cast<float>(size % 120);
        host.run(sound, {at, size});
      }
    });
    EXPECT_EQ(faults.allocations, 0) << rate;
    EXPECT_EQ(faults.locks, 0) << rate;
    EXPECT_NE(sound.back()[rate / 2], 0);
  }

  ScratchFolder folder;
};

TEST_F(Plugin, TheWatchSeesAllocationsAndLocks) {
  std::mutex mutex;
  EXPECT_GT(faults_of([] { const PluginHost host(1, 16000); }).allocations, 100);
  EXPECT_EQ(faults_of([&] { const std::lock_guard lock(mutex); }).locks, 1);
}

TEST_F(Plugin, RunningNeitherAllocatesNorLocks) {
  if (best_tiles() == nullptr) GTEST_SKIP() << "the products are oneDNN's";
  for (const Index rate : {8000, 16000, 44100, 48000, 44101, 192000}) expect_real_time(2, rate);
  std::vector<std::string> models{"type = 'mask'\nfft_size = 94\nhop = 47",
                                  "type = 'gtcrn'",
                                  "type = 'fastenhancer'\nsize = 'm'",
                                  "type = 'demucs'\nhidden = 16",
                                  "type = 'demucs'\nhidden = 4\nnormalize = true",
                                  stack_of(kTimeFrequencyStack),
                                  stack_of(kGeneralStack)};
  for (const char* layers : kWaveformStacks) models.push_back(stack_of(layers));
  for (const std::string& model : models) {
    SCOPED_TRACE(model);
    choose(model);
    expect_real_time(1, 16000);
  }
  for (const char* data : {"channel_mode = 'mix'", "channel_mode = 'joint'"}) {
    choose("type = 'mask'", data);
    expect_real_time(2, 44100);
  }
}

TEST_F(Plugin, ActivatingStartsAfreshAndSamplesThatAreNoSoundCountAsSilence) {
  PluginHost host(1, 48000);
  Channels first{uniform_noise(9000, 1, 0.1)};
  first[0][10] = first[0][20] = 0;
  Channels second = first;
  second[0][10] = NAN;
  second[0][20] = -3e38F;
  host.run(first, {0, 9000});
  host.activate();
  host.run(second, {0, 9000});
  EXPECT_EQ(first, second);
  EXPECT_NE(first[0].back(), 0);
}

TEST_F(Plugin, ABadModelOrRateGivesNoInstanceAndSaysWhy) {
  testing::internal::CaptureStderr();
  EXPECT_FALSE(PluginHost(1, 0).opened());
  ::setenv("TUTTI_MODEL", "missing.safetensors", 1);
  EXPECT_FALSE(PluginHost(1, 48000).opened());
  const std::string said = testing::internal::GetCapturedStderr();
  EXPECT_TRUE(contains(said, "the rate is 0 Hz"));
  EXPECT_TRUE(contains(said, "cannot read missing.safetensors"));
}

TEST_F(Plugin, InFfmpegItGivesTheProgramsStreamLateByItsLatency) {
  struct Case {
    Index channels;
    Index rate;
    const char* control;
    const char* flags;
  };
  for (const auto [channels, rate, control, flags] :
       {Case{1, 16000, "", ""}, {2, 48000, "", ""}, {1, 44100, ":c=15", "--max-reduction-db 15"}}) {
    folder.write("in.wav",
                 Audio{rate, separated(uniform_noise(channels * rate / 2, 1, 0.1), channels)});
    const Finished run = run_tutti(
        folder,
        fmt::format("enhance builtin:speech in.wav --out out.wav --stream --device cpu --json {}",
                    flags));
    ASSERT_TRUE(ended_with(run, 0));
    const auto latency = static_cast<Index>(PluginHost(channels, rate).latency);
    EXPECT_NEAR(latency, run.json().at("latency_ms").get<double>() * rate / 1000, 1);
    Samples wanted = interleaved(
        read_audio(folder / "out.wav", {0, probe_audio(folder / "out.wav").frames}).channels);
    wanted.insert(wanted.begin(), latency * channels, 0);
    wanted.resize(wanted.size() - latency * channels);

    for (const int block : {1, 37, 480, 1024, 100'000}) {
      ASSERT_TRUE(ended_with(
          run_script(folder,
                     fmt::format("ffmpeg -nostdin -y -i in.wav -c:a pcm_f32le -af "
                                 "asetnsamples=n={}:p=0,ladspa=f={}:p=tutti_{}{} live.wav",
                                 block, TUTTI_PLUGIN, channels == 1 ? "mono" : "stereo", control)),
          0));
      EXPECT_EQ(
          interleaved(read_audio(folder / "live.wav", {0, probe_audio(folder / "live.wav").frames})
                          .channels),
          wanted)
          << rate << " " << block;
    }
  }
}

}  // namespace
}  // namespace tutti::test
