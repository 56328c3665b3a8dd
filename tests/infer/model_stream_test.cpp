#include "infer/model_stream.h"

#include <numeric>

#include "core/error.h"
#include "core/random.h"
#include "recipe/recipe.h"
#include "support/every_device.h"
#include "support/samples.h"
#include "support/streaming_layers.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_DEVICE(Streams);

Model waveform_model_of(const std::string& options, Index channels = 1) {
  return Model(parse_recipe(options, "r"), {&kEnhance, {1, channels}, channels});
}

double deviation_of(std::span<const float> mono) {
  const auto count = static_cast<double>(mono.size());
  const double mean = std::accumulate(mono.begin(), mono.end(), 0.0) / count;
  double squares = 0;
  for (const float x : mono) squares += (x - mean) * (x - mean);
  return std::sqrt(squares / std::max(count - 1, 1.0));
}

/// A model on a device, with weights that keep every path in play.
class Streamed {
 public:
  Streamed(Device& device, const std::string& options, Index channels = 1, float gain = 2)
      : device_(device), model_(waveform_model_of(options, channels)), channels_(channels) {
    Samples weights = model_.parameters().initial_weights(3);
    for (float& weight : weights) weight *= gain;
    weights_ = upload(device, *device.make_stream(), weights);
  }

  Samples offline(const Samples& x) {
    auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
    const Value y = model_.build(graph->input({1, std::ssize(x) / channels_, channels_}));
    graph->keep(y);
    Evaluator evaluator(device_, weights_.as<float>());
    evaluator.run(std::move(graph), {&x, 1});
    return evaluator.read(y);
  }

  /// In pieces of random sizes, some of them empty.
  Samples live(const Samples& x, const StreamOptions& options) {
    ModelStream stream(model_, device_, weights_.as<float>(), options);
    Random random(x.size(), "pieces");
    const Index length = std::ssize(x) / channels_;
    Samples y;
    const auto append = [&](const Channels& ready) {
      for (const float value : interleaved(ready)) y.push_back(value);
    };
    for (Index at = 0; at < length;) {
      const Index count = std::min<Index>(random.below(40), length - at);
      append(stream.push(
          separated(std::span(x).subspan(at * channels_, count * channels_), channels_)));
      at += count;
      EXPECT_LT(at - std::ssize(y) / channels_, stream.latency());
    }
    append(stream.finish());
    return y;
  }

  void expect_equal_at(std::initializer_list<Index> lengths) {
    for (const Index length : lengths) {
      const Samples x = uniform_noise(length * channels_, length);
      const auto level = static_cast<float>(deviation_of(mixed_down(separated(x, channels_))));
      const Samples wanted = offline(x);
      for (const Index block : {0, 37, 1000}) {
        EXPECT_TRUE(all_near(live(x, {block, level}), wanted, 2e-5))
            << model_.options() << length << " samples in blocks of " << block;
      }
    }
  }

 private:
  Device& device_;
  Model model_;
  Index channels_;
  Buffer weights_;
};

TEST_P(Streams, DemucsEqualsItsOfflineOutput) {
  const std::string demucs = "type = 'demucs'\nhidden = 3\n";
  Streamed(device(), demucs + "depth = 3\nnormalize = false").expect_equal_at({1, 2, 40, 301});
  for (const char* normalize : {"normalize = true\n", ""}) {
    Streamed(device(), demucs + normalize + "depth = 2\nresample = 2", 2)
        .expect_equal_at({1, 19, 150});
  }
  Streamed(device(), demucs + "depth = 2\nresample = 8\nkernel = 5\nstride = 3")
      .expect_equal_at({3, 130});
  for (const char* levels : {"kernel = 2\nstride = 3", "kernel = 3\nstride = 1",
                             "kernel = 4\nstride = 4", "kernel = 7\nstride = 2"}) {
    Streamed(device(), demucs + "depth = 2\nresample = 1\n" + levels)
        .expect_equal_at({1, 8, 9, 10, 48, 74});
  }
}

TEST_P(Streams, MaskEqualsItsOfflineOutput) {
  const std::string mask = "type = 'mask'\nhidden = 3\n";
  Streamed(device(), mask + "fft_size = 16\nhop = 8").expect_equal_at({1, 7, 8, 9, 100});
  Streamed(device(), mask + "fft_size = 15\nhop = 4", 2).expect_equal_at({1, 12, 83});
}

TEST_P(Streams, GtcrnAndFastEnhancerEqualTheirOfflineOutput) {
  for (const char* model :
       {"type = 'gtcrn'\nkept_bins = 3\nbands = 2", "type = 'fastenhancer'\nsize = 't'\nbands = 2"})
    Streamed(device(), model + "\nfft_size = 16\nhop = 8"s, 1, 1).expect_equal_at({1, 97});
}

TEST_P(Streams, LayersEqualTheirOfflineOutput) {
  for (const char* layers : kWaveformStacks) {
    Streamed(device(), stack_of(layers)).expect_equal_at({1, 5, 16, 17, 18, 19, 141});
  }
}

TEST_P(Streams, TimeFrequencyLayersEqualTheirOfflineOutput) {
  Streamed(device(), stack_of(kTimeFrequencyStack)).expect_equal_at({1, 5, 16, 17, 141});
}

TEST_P(Streams, GeneralLayersEqualTheirOfflineOutput) {
  Streamed(device(), stack_of(kGeneralStack)).expect_equal_at({1, 2, 5, 90});
}

TEST_P(Streams, ALiveGuessPutsSteadyNoiseElevenDecibelsDownAndSpeechAtItsDeviation) {
  // Its output is the level times a constant.
  const Model model = waveform_model_of(stack_of("{type='linear'}") + "normalize = true");
  Samples weights(model.parameters().flat_size());
  weights[model.parameters().all().back().range.first] = 1;
  const Buffer held = upload(device(), *device().make_stream(), weights);
  Samples x = uniform_noise(24'000, 1, 0.01);
  const double noise = deviation_of(x);
  for (std::size_t t = 12'000; t < x.size(); ++t) x[t] *= t / 2000 % 2 == 0 ? 10 : 1;
  const Samples levels = ModelStream(model, device(), held.as<float>(), {4000}).push({x}).front();
  EXPECT_NEAR(20 * std::log10((levels[11'000] - 1e-3) / noise), 11, 1);
  EXPECT_NEAR(20 * std::log10((levels.back() - 1e-3) / deviation_of(x)), 0, 1);
}

TEST_P(Streams, ARunningLevelMakesAModelIndifferentToGainAndOffset) {
  for (const std::string& options : {"type = 'mask'\nhidden = 3\nfft_size = 16\nhop = 8"s,
                                     "type = 'demucs'\nhidden = 3\ndepth = 2"s}) {
    Streamed model(device(), options);
    const Samples x = uniform_noise(300, 1, 0.1);
    const Samples usual = model.offline(x);
    for (const auto& [gain, offset] : {std::pair{10.0F, 0.0F}, {0.01F, 0.0F}, {1.0F, 0.2F}}) {
      Samples changed = x;
      for (float& sample : changed) sample = gain * sample + offset;
      Samples y = model.live(changed, {});
      for (float& sample : y) sample /= gain;
      EXPECT_TRUE(all_near(y, usual, 1e-4)) << options << gain;
    }
  }
}

TEST_P(Streams, NothingInGivesNothingOut) {
  EXPECT_TRUE(Streamed(device(), "type = 'mask'\nhidden = 2").live({}, {}).empty());
}

TEST_P(Streams, DefaultModelsHaveTheirLatency) {
  const auto latency = [&](const char* options) {
    return ModelStream(waveform_model_of(options), device(), nullptr, {}).latency();
  };
  EXPECT_EQ(latency("type = 'mask'"), 512);
  EXPECT_EQ(latency("type = 'gtcrn'"), 512);
  EXPECT_EQ(latency("type = 'fastenhancer'"), 512);
  EXPECT_LE(latency("type = 'demucs'"), 1024);  // 64 ms at 16 kHz
}

TEST(Streamability, SaysWhatStandsInTheWay) {
  const auto reason = [](const std::string& options) {
    return why_not_streamable(waveform_model_of(options)).value_or("none");
  };
  EXPECT_EQ(reason("type = 'demucs'"), "none");
  EXPECT_TRUE(contains(reason("type = 'demucs'\ncausal = false"), "LSTM is bidirectional"));
  EXPECT_TRUE(contains(reason("type = 'cleanunet'"), "attention"));
  EXPECT_TRUE(contains(reason(stack_of("{type='instance_norm'}, {type='linear'}")), "all of time"));
  EXPECT_TRUE(
      contains(reason(stack_of("{type='conv1d', stride=2}, {type='upsample', mode='linear'}")),
               "upsampling is linear"));
  EXPECT_TRUE(contains(reason(stack_of("{type='conv1d', stride=16}, {type='upsample', scale=15}")),
                       "rate"));
  EXPECT_TRUE(contains(reason(stack_of("{type='conv1d', stride=1, name='a'}, {type='upsample', "
                                       "name='b'}, {type='add', from=['a', 'b']}")),
                       "different rates"));
}

}  // namespace
}  // namespace tutti::test
