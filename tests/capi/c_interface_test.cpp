#include <fmt/format.h>

#include <cfenv>
#include <future>

#include "capi/tutti.h"
#include "core/random.h"
#include "support/direct_stft.h"
#include "support/model_files.h"
#include "support/program.h"

namespace tutti::test {
namespace {

using CModel = std::unique_ptr<tutti_model, decltype(&tutti_model_close)>;
using CStream = std::unique_ptr<tutti_stream, decltype(&tutti_stream_close)>;

constexpr const char* kTinyMask = "type = 'mask'\nhidden = 4";

CModel open_in_c(const std::string& name) {
  tutti_model* model = nullptr;
  EXPECT_EQ(tutti_model_open(name.c_str(), &model), TUTTI_OK) << tutti_last_error();
  return {model, tutti_model_close};
}

CStream stream_in_c(const CModel& model, int channels, int rate) {
  tutti_stream* stream = nullptr;
  EXPECT_EQ(tutti_stream_open(model.get(), channels, rate, &stream), TUTTI_OK)
      << tutti_last_error();
  return {stream, tutti_stream_close};
}

/// In place, in blocks of random sizes, and without the silence in front.
Samples pushed_in_c(tutti_stream* stream, Samples sound, Index channels, Index most) {
  Random random(most, "blocks");
  const Index frames = std::ssize(sound) / channels;
  const Index late = tutti_stream_latency(stream) * channels;
  sound.resize(sound.size() + late);
  for (Index at = 0; at < frames;) {
    const Index count = std::min(random.below(most + 1), frames - at);
    float* block = &sound[at * channels];
    if (tutti_stream_push(stream, block, block, count) != TUTTI_OK) return {};
    at += count;
  }
  EXPECT_EQ(tutti_stream_finish(stream, &sound[frames * channels]), TUTTI_OK);
  EXPECT_EQ(std::count(sound.begin(), sound.begin() + late, 0.0F), late);
  return {sound.begin() + late, sound.end()};
}

testing::AssertionResult refused_in_c(tutti_status status, const std::string& cause) {
  if (status != TUTTI_BAD_ARGUMENT)
    return testing::AssertionFailure() << "the status is " << status;
  return contains(tutti_last_error(), cause);
}

class CInterface : public testing::Test {
 protected:
  Samples by_the_program(const std::string& model, const Samples& sound, Index channels, Index rate,
                         const std::string& flags) const {
    folder.write("in.wav", Audio{rate, separated(sound, channels)});
    EXPECT_TRUE(ended_with(
        run_tutti(folder,
                  fmt::format("enhance {} in.wav --device cpu --out out.wav {}", model, flags)),
        0));
    return interleaved(
        read_audio(folder / "out.wav", {0, probe_audio(folder / "out.wav").frames}).channels);
  }

  ScratchFolder folder;
};

TEST_F(CInterface, ABufferAndAStreamGetTheSamplesOfTheProgram) {
  const CModel model = open_in_c("builtin:speech");
  EXPECT_EQ(tutti_model_rate(model.get()), 16000);
  for (const auto& [channels, rate] : {std::pair{1, 16000}, {2, 48000}, {1, 44101}, {1, 8000}}) {
    SCOPED_TRACE(rate);
    const Samples noisy = uniform_noise(Index{channels} * (rate / 8), 1, 0.1);
    Samples whole = noisy;
    ASSERT_EQ(tutti_enhance(model.get(), whole.data(), whole.data(), rate / 8, channels, rate, 12),
              TUTTI_OK);
    EXPECT_EQ(whole,
              by_the_program("builtin:speech", noisy, channels, rate, "--max-reduction-db 12"));
    const Samples live = by_the_program("builtin:speech", noisy, channels, rate, "--stream");
    for (const Index most : {1, 3000}) {
      EXPECT_EQ(pushed_in_c(stream_in_c(model, channels, rate).get(), noisy, channels, most), live);
    }
  }
}

TEST_F(CInterface, AStreamKeepsItsLatencyAtAnyRateAndForAnyLength) {
  const CModel model = open_in_c(write_fresh_model(folder, kTinyMask, "channel_mode = 'mix'"));
  EXPECT_EQ(tutti_stream_latency(stream_in_c(model, 1, 16000).get()), 512);
  EXPECT_EQ(tutti_stream_latency(stream_in_c(model, 1, 48000).get()), 3 * (512 + 2 * 96));
  for (const int rate : {1000, 11025, 15999, 16001, 22050, 96000}) {
    for (const Index frames : {0, 1, rate / 3}) {
      const Samples noisy = uniform_noise(2 * frames, 1, 0.1);
      Samples whole(noisy.size());
      ASSERT_EQ(tutti_enhance(model.get(), noisy.data(), whole.data(), frames, 2, rate, INFINITY),
                TUTTI_OK);
      EXPECT_TRUE(
          all_near(pushed_in_c(stream_in_c(model, 2, rate).get(), noisy, 2, 2), whole, 1e-5))
          << rate << " " << frames;
    }
  }
}

TEST_F(CInterface, ANewLimitGlidesIn) {
  const CStream stream = stream_in_c(open_in_c("builtin:speech"), 1, 16000);
  const Samples steady(4000, 0.5F);
  Samples y(steady.size());
  ASSERT_EQ(tutti_stream_push(stream.get(), steady.data(), y.data(), 2000), TUTTI_OK);
  ASSERT_EQ(tutti_stream_set_max_reduction(stream.get(), 0), TUTTI_OK);
  ASSERT_EQ(tutti_stream_push(stream.get(), steady.data(), &y[2000], 2000), TUTTI_OK);
  EXPECT_LT(std::abs(y[1999]), 0.01);
  for (Index t = 2000; t < 4000; ++t) ASSERT_LT(std::abs(y[t] - y[t - 1]), 0.01);
  EXPECT_EQ(y.back(), 0.5F);
}

TEST_F(CInterface, ThreadsShareAModelAndKeepTheirOwnRounding) {
  const CModel model = open_in_c(write_fresh_model(folder, kTinyMask));
  const auto cleaned_under = [&](int rounding) {
    const Samples noisy = uniform_noise(3000, 1, 0.125);
    Samples whole(noisy.size());
    std::fesetround(rounding);
    EXPECT_EQ(tutti_enhance(model.get(), noisy.data(), whole.data(), 3000, 1, 22050, 7), TUTTI_OK);
    const Samples live = pushed_in_c(stream_in_c(model, 1, 22050).get(), noisy, 1, 100);
    EXPECT_EQ(std::fegetround(), rounding);
    return std::pair{whole, live};
  };
  auto nearest = std::async(std::launch::async, cleaned_under, FE_TONEAREST);
  auto upward = std::async(std::launch::async, cleaned_under, FE_UPWARD);
  EXPECT_EQ(nearest.get(), upward.get());
}

TEST_F(CInterface, ABadModelIsRefusedWithItsCause) {
  tutti_model* model = nullptr;
  const auto open = [&](const std::string& name) { return tutti_model_open(name.c_str(), &model); };
  EXPECT_TRUE(refused_in_c(open("builtin:music"), "use builtin:speech"));
  EXPECT_TRUE(refused_in_c(open(folder / "none"), "No such file"));
  EXPECT_TRUE(refused_in_c(open(folder.path()), "best.safetensors"));
  EXPECT_TRUE(
      refused_in_c(open(folder.write("a.pt", "PK\3\4 and so on"s)), "tutti_audio.save_model("));
  EXPECT_TRUE(refused_in_c(tutti_model_open(nullptr, &model), "name is a null pointer"));
  EXPECT_EQ(model, nullptr);

  tutti_stream* stream = nullptr;
  const auto stream_of = [&](const char* options, const char* data, int rate) {
    return tutti_stream_open(open_in_c(write_fresh_model(folder, options, data)).get(), 1, rate,
                             &stream);
  };
  EXPECT_TRUE(refused_in_c(stream_of("type = 'demucs'\nhidden = 2\ncausal = false", "", 16000),
                           "cannot stream: "));
  EXPECT_TRUE(
      refused_in_c(stream_of(kTinyMask, "channel_mode = 'joint'", 16000), "takes 2 jointly"));
  EXPECT_TRUE(
      refused_in_c(stream_of(kTinyMask, "extends_bandwidth = true", 8000), "to 16000 Hz first"));
  EXPECT_EQ(stream, nullptr);
}

TEST_F(CInterface, BadSoundIsRefusedAndLeavesAStreamAsItWas) {
  const CModel model = open_in_c(write_fresh_model(folder, kTinyMask));
  Samples x = uniform_noise(1000, 1);
  const auto clean = [&](Index frames, int channels, int rate, double db) {
    return tutti_enhance(model.get(), x.data(), x.data(), frames, channels, rate, db);
  };
  EXPECT_TRUE(refused_in_c(clean(-1, 1, 16000, 9), "-1 frames"));
  EXPECT_TRUE(refused_in_c(clean(2, 500, 16000, 9), "500 channels"));
  EXPECT_TRUE(refused_in_c(clean(2, 1, 16, 9), "the rate is 16 Hz"));
  EXPECT_TRUE(refused_in_c(clean(2, 1, 16000, NAN), "max_reduction_db is nan"));
  EXPECT_TRUE(
      refused_in_c(tutti_enhance(nullptr, nullptr, nullptr, 1, 1, 16000, 9), "model is a null"));

  const CStream stream = stream_in_c(model, 2, 16000);
  Samples spoilt = x;
  spoilt[901] = INFINITY;
  EXPECT_TRUE(refused_in_c(tutti_stream_push(stream.get(), spoilt.data(), spoilt.data(), 500),
                           "inf in frame 450"));
  EXPECT_TRUE(
      refused_in_c(tutti_stream_push(stream.get(), x.data(), nullptr, 1), "output is a null"));
  EXPECT_EQ(pushed_in_c(stream.get(), x, 2, 99),
            pushed_in_c(stream_in_c(model, 2, 16000).get(), x, 2, 99));
  EXPECT_TRUE(
      refused_in_c(tutti_stream_push(stream.get(), x.data(), x.data(), 1), "has been finished"));

  x.assign(1000, 3e38F);
  x[500] = -3e38F;
  EXPECT_EQ(clean(1000, 1, 48000, 9), TUTTI_FAILURE);
  EXPECT_TRUE(contains(tutti_last_error(), "not finite"));
}

TEST_F(CInterface, TheLossMatchesItsDefinition) {
  tutti_loss* loss = nullptr;
  EXPECT_TRUE(refused_in_c(tutti_loss_open("hop = 1", "cpu", &loss), "has no key \"hop\""));
  ASSERT_EQ(tutti_loss_open("fft_sizes = [32]\nhop_sizes = [8]\nwin_lengths = [20]\nweight = 8",
                            "cpu", &loss),
            TUTTI_OK);
  const Samples x = uniform_noise(100, 1);
  const Samples s = uniform_noise(100, 2);
  const auto terms = DirectStft{{{32, 8, 20}}}({{x.begin(), x.end()}}, {{s.begin(), s.end()}});
  float value = 0;
  double term = 0;
  EXPECT_TRUE(refused_in_c(tutti_loss_set_threads(loss, 0), "0 threads"));
  EXPECT_TRUE(
      refused_in_c(tutti_loss_run(loss, x.data(), s.data(), 1, 1, 100, nullptr, nullptr, nullptr),
                   "value is a null"));
  EXPECT_EQ(tutti_loss_run(loss, x.data(), s.data(), 1, 1, 100, &value, nullptr, nullptr),
            TUTTI_OK);
  EXPECT_EQ(tutti_loss_term(loss, "log_magnitude", &term), TUTTI_OK);
  EXPECT_NEAR(value, terms[0] + terms[1], 1e-5);
  EXPECT_NEAR(term, terms[1], 1e-5);
  tutti_loss_close(loss);
}

}  // namespace
}  // namespace tutti::test
