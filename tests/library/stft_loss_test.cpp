#include "library/stft_loss.h"

#include <omp.h>

#include <cfenv>
#include <future>

#include "cpu/cpu_device.h"
#include "graph/evaluator.h"
#include "support/direct_stft.h"
#include "support/run_loss.h"

namespace tutti::test {
namespace {

TUTTI_DEVICE_SUITE(LibraryLosses, "cpu", "cuda_plain");

constexpr const char* kSmallKeys =
    "fft_sizes = [64, 45]\nhop_sizes = [16, 11]\nwin_lengths = [41, 30]\n"
    "convergence = 2\nlog_magnitude = 0.5\n";

struct LibraryOutcome {
  double loss;
  Samples gradient;
};

/// From pointers that are aligned for a float and no more. The gradient replaces the estimate.
LibraryOutcome call_on(Device& device, StftLoss& loss, Samples estimate, const Samples& reference,
                       SignalShape shape) {
  const Index count = std::ssize(estimate);
  const Buffer memory = device.allocate(bytes_of<float>(2 * count + 1));
  float* x = memory.as<float>() + 1;
  const std::unique_ptr<Stream> stream = device.make_stream();
  stream->write(x, estimate.data(), bytes_of<float>(count));
  stream->write(x + count, reference.data(), bytes_of<float>(count));
  const double forward = loss.forward(x, x + count, shape);
  EXPECT_EQ(loss.forward_backward(x, x + count, shape, x), forward);
  stream->read(estimate.data(), x, bytes_of<float>(count));
  return {forward, std::move(estimate)};
}

/// From [examples, 2, time] to [examples, time, 2].
Samples channels_last(const Samples& x, Index time) {
  Samples y(x.size());
  for (Index i = 0; i < std::ssize(x); ++i) {
    y[i / (2 * time) * 2 * time + i % time * 2 + i / time % 2] = x[i];
  }
  return y;
}

TEST_P(LibraryLosses, ValuesAndGradientsMatchTheDefinitionAsShapesChange) {
  const DirectStft direct{.resolutions = {{64, 16, 41}, {45, 11, 30}}};
  StftLoss loss(kSmallKeys, device().name());
  for (const SignalShape shape : {SignalShape{1, 1, 101}, {2, 3, 70}, {2, 1, 33}}) {
    const Index count = shape.examples * shape.channels * shape.samples;
    const Samples estimate = uniform_noise(count, 1);
    const Samples reference = uniform_noise(count, 2);
    const Samples direction = uniform_noise(count, 3);
    const auto rows = [&](const Samples& x, double step) {
      DirectStft::Batch batch(count / shape.samples);
      for (Index i = 0; i < count; ++i)
        batch[i / shape.samples].push_back(x[i] + step * direction[i]);
      return batch;
    };
    const auto loss_at = [&](double step) {
      const auto terms = direct(rows(estimate, step), rows(reference, 0));
      return 2 * terms[0] + 0.5 * terms[1];
    };

    const LibraryOutcome got = call_on(device(), loss, estimate, reference, shape);
    const auto terms = direct(rows(estimate, 0), rows(reference, 0));
    EXPECT_NEAR(loss.term("convergence"), terms[0], 1e-5);
    EXPECT_NEAR(loss.term("log_magnitude"), terms[1], 1e-5);
    EXPECT_NEAR(got.loss, loss_at(0), 1e-5);
    double slope = 0;
    double norm = 0;
    for (Index i = 0; i < count; ++i) {
      slope += double{got.gradient[i]} * direction[i];
      norm = std::hypot(norm, got.gradient[i]);
    }
    EXPECT_NEAR(slope, (loss_at(1e-7) - loss_at(-1e-7)) / 2e-7, 1e-3 * norm);
  }
}

TEST_P(LibraryLosses, GiveTheBitsOfARecipesLoss) {
  constexpr Index kTime = 300;
  const Samples estimate = uniform_noise(4 * kTime, 1);
  const Samples reference = uniform_noise(4 * kTime, 2);
  for (const std::string& keys :
       {""s, kSmallKeys + "sum_difference = true\nweight = 3"s,
        kSmallKeys + "mel_bins = 5\nscope = 'example'\nlinear_magnitude = 1"s}) {
    StftLoss loss(keys + "\nsample_rate = 8000", device().name());
    const LibraryOutcome got = call_on(device(), loss, estimate, reference, {2, 2, kTime});
    const LossOutcome wanted =
        run_loss(device(), "[loss.stft]\n" + keys, channels_last(estimate, kTime),
                 channels_last(reference, kTime), {2, 2});
    EXPECT_EQ(loss.term("convergence"), wanted.terms[0]) << keys;
    EXPECT_EQ(channels_last(got.gradient, kTime), wanted.gradient) << keys;
  }
}

TEST_P(LibraryLosses, EnqueueLeavesTheLossOnTheDeviceThroughManyShapes) {
  const std::unique_ptr<Stream> stream = device().make_stream();
  const Buffer memory = upload(device(), *stream, uniform_noise(601, 1));
  auto* x = memory.as<float>();
  StftLoss kept(kSmallKeys, device().name());
  // More shapes than it keeps plans for, and each again later.
  for (Index call = 0; call < 150; ++call) {
    const SignalShape shape{1 + call % 2, 1, 80 + call % 70};
    kept.enqueue(x, x + 300, shape, x + 600, nullptr);
    if (call % 25 != 24) continue;
    const double term = kept.term("convergence");
    float value = 0;
    stream->read(&value, x + 600, sizeof(value));
    StftLoss fresh(kSmallKeys, device().name());
    EXPECT_EQ(value, static_cast<float>(fresh.forward(x, x + 300, shape)));
    EXPECT_EQ(term, fresh.term("convergence"));
  }
}

TEST(Library, AnyNumberOfThreadsGivesTheSameBits) {
  CpuDevice device;
  for (const std::string& more :
       {""s, "scope = 'example'\nsum_difference = true\nlinear_magnitude = 1"s}) {
    // The second has more rows than there are shards.
    for (const SignalShape shape : {SignalShape{3, 2, 3000}, {71, 2, 120}}) {
      const Samples estimate = uniform_noise(shape.examples * 2 * shape.samples, 1);
      const Samples reference = uniform_noise(std::ssize(estimate), 2);
      StftLoss loss(kSmallKeys + more);
      const LibraryOutcome alone = call_on(device, loss, estimate, reference, shape);
      const LossOutcome in_one_shard = run_loss(
          device, "[loss.stft]\n" + (kSmallKeys + more), channels_last(estimate, shape.samples),
          channels_last(reference, shape.samples), {shape.examples, 2});
      EXPECT_NEAR(loss.term("convergence"), in_one_shard.terms[0], 1e-12);
      EXPECT_TRUE(
          all_near(channels_last(alone.gradient, shape.samples), in_one_shard.gradient, 1e-8));
      for (const int threads : {2, 3, 100}) {
        loss.set_threads(threads);
        const LibraryOutcome shared = call_on(device, loss, estimate, reference, shape);
        EXPECT_EQ(shared.loss, alone.loss);
        EXPECT_EQ(shared.gradient, alone.gradient);
      }
    }
  }
}

TEST(Library, ThreadsGetTheSameBitsAndKeepTheirOwnSettings) {
  const Samples estimate = uniform_noise(2000, 1);
  const Samples reference = uniform_noise(2000, 2);
  const auto gradient_under = [&](int rounding) {
    StftLoss loss = StftLoss("mel_bins = 20\nsample_rate = 8000");
    Samples gradient(2000);
    std::fesetenv(FE_DFL_ENV);
    std::fesetround(rounding);
    omp_set_num_threads(3);
    loss.forward_backward(estimate.data(), reference.data(), {1, 1, 2000}, gradient.data());
    EXPECT_EQ(std::fegetround(), rounding);
    EXPECT_EQ(omp_get_max_threads(), 3);
    const volatile float smallest = std::numeric_limits<float>::min();
    EXPECT_GT(smallest / 2, 0) << "denormals are flushed";
    return gradient;
  };
  auto nearest = std::async(std::launch::async, gradient_under, FE_TONEAREST);
  auto upward = std::async(std::launch::async, gradient_under, FE_UPWARD);
  EXPECT_EQ(nearest.get(), upward.get());
}

TEST(Library, BadKeysAndDevicesAreRefusedAtOnce) {
  const auto refusal = [](const char* keys, const char* device = "cpu") {
    return message_of<std::invalid_argument>([&] { const StftLoss loss(keys, device); });
  };
  EXPECT_TRUE(contains(refusal("eps = 1e-5\nhop_size = 3"),
                       R"(keys:2: [loss.stft] has no key "hop_size")"));
  EXPECT_TRUE(contains(refusal("eps ="), "keys:1"));
  EXPECT_TRUE(contains(refusal("type = 'l1'"), "loss.stft.type"));
  EXPECT_TRUE(contains(refusal("mel_bins = 20"), "needs sample_rate"));
  EXPECT_TRUE(contains(refusal("max_hz = 5000\nsample_rate = 8000"), "ends at 4000 Hz"));
  for (const char* device :
       {"", "gpu", "cuda", "cuda:", "cuda:-1", "cuda:0x", "cuda:99999999999"}) {
    EXPECT_TRUE(contains(refusal("", device), R"(use "cpu" or "cuda:N")")) << device;
  }
}

TEST(Library, ARefusedCallLeavesTheObjectUsable) {
  StftLoss loss("sum_difference = true");
  Samples x = uniform_noise(20, 1);
  const auto refusal = [&](SignalShape shape, float* gradient) {
    return message_of<std::invalid_argument>(
        [&] { loss.forward_backward(x.data(), x.data(), shape, gradient); });
  };
  EXPECT_TRUE(contains(refusal({1, 2, 0}, x.data()), "the shape is [1, 2, 0]"));
  EXPECT_TRUE(contains(refusal({Index{1} << 62, 2, 2}, x.data()), "under 2^31"));
  EXPECT_TRUE(contains(refusal({2, 1, 10}, x.data()), "needs 2 channels"));
  EXPECT_TRUE(contains(refusal({1, 2, 10}, nullptr), "gradient is a null pointer"));
  EXPECT_THROW(loss.term("convergence"), std::invalid_argument);
  EXPECT_EQ(loss.forward(x.data(), x.data(), {1, 2, 10}), 0);
  EXPECT_THROW(loss.term("linear_magnitude"), std::invalid_argument);
}

}  // namespace
}  // namespace tutti::test
