#include <complex>
#include <numbers>

#include "device/launch.h"
#include "graph/evaluator.h"
#include "ops/elementwise/arithmetic_kernels.h"
#include "optim/average_kernels.h"
#include "support/every_device.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_DEVICE(Libraries);
TUTTI_ON_EVERY_PATH(ReplayedOps);

Samples download(Stream& stream, const Buffer& buffer) {
  Samples values(buffer.bytes() / 4);
  stream.read(values.data(), buffer.as<void>(), buffer.bytes());
  return values;
}

TEST_P(Libraries, FftOfAnySizeMatchesTheDirectSumAndInverts) {
  const auto stream = device().make_stream();
  for (const Index size : {2, 3, 4, 14, 16, 18, 45, 64, 97, 400}) {
    const Fft shape{size, 3};
    const Samples signal = uniform_noise(shape.count * shape.sample_stride(), size);
    const Buffer samples = upload(device(), *stream, signal);
    const Buffer bins = device().allocate(bytes_of<Complex>(shape.count * shape.bin_stride()));
    stream->fft(shape, samples.as<float>(), bins.as<Complex>());
    Samples spectrum = download(*stream, bins);

    const float* last_row = &signal[2 * shape.sample_stride()];
    for (Index k = 0; k < shape.bins(); ++k) {
      std::complex<double> sum;
      for (Index n = 0; n < size; ++n) {
        const double turns = static_cast<double>(k * n) / static_cast<double>(size);
        sum += double{last_row[n]} * std::polar(1.0, -2 * std::numbers::pi * turns);
      }
      const Index at = 2 * (2 * shape.bin_stride() + k);
      ASSERT_LT(std::abs(sum - std::complex<double>(spectrum[at], spectrum[at + 1])), 2e-5) << size;
    }

    for (Index row = 0; row < shape.count; ++row) {
      spectrum[2 * row * shape.bin_stride() + 1] = 0;
      if (size % 2 == 0) spectrum[2 * row * shape.bin_stride() + size + 1] = 0;
    }
    stream->write(bins.as<void>(), spectrum.data(), bins.bytes());
    stream->inverse_fft(shape, bins.as<Complex>(), samples.as<float>());
    Samples restored = download(*stream, samples);
    for (float& value : restored) value /= static_cast<float>(size);
    EXPECT_TRUE(all_near(std::span(restored).subspan(2 * shape.sample_stride(), size),
                         std::span(last_row, size), 2e-6));
  }
}

// The second shape outgrows the workspace of the first.
TEST_P(ReplayedOps, ConvolutionOutlivesAChangeOfWorkspace) {
  const auto stream = device().make_stream();
  const Buffer w = upload(device(), *stream, Samples{1, 10});
  const Buffer x = upload(device(), *stream, Samples(300, 1));
  const Buffer y = device().allocate(x.bytes());
  for (const Index length : {3, 3, 3, 300, 3, 300, 3}) {
    const Convolution shape{.batch = 1,
                            .length = length,
                            .inputs = 1,
                            .outputs = 1,
                            .kernel = 2,
                            .stride = 1,
                            .before = 1};
    stream->zero(y.as<void>(), y.bytes());
    stream->replay(length,
                   [&] { stream->convolve({shape}, x.as<float>(), w.as<float>(), y.as<float>()); });
    Samples wanted(300);
    std::fill_n(wanted.begin(), length, 11);
    wanted[0] = 10;
    EXPECT_EQ(download(*stream, y), wanted);
  }
}

TEST_P(Libraries, ABatchOfProductsMayShareAnOperand) {
  const auto stream = device().make_stream();
  const Buffer a = upload(device(), *stream, Samples{1, 2, 0, 3, 4, 0, 5, 6, 0});
  const Buffer b = upload(device(), *stream, Samples{1, 10, 100, 1000});
  const Buffer c = upload(device(), *stream, Samples(6, 0.5F));
  stream->gemm({.m = 1,
                .n = 2,
                .k = 2,
                .a = {a.as<float>(), 2, false, 3},
                .b = {b.as<float>(), 2, true, 0},
                .c = {c.as<float>(), 2, false, 2},
                .accumulate = true,
                .batch = 3});
  EXPECT_EQ(download(*stream, c), (Samples{21.5, 2100.5, 43.5, 4300.5, 65.5, 6500.5}));
}

TEST_P(Libraries, KernelsTakeDenormalsForZeroAndGiveNone) {
  const auto stream = device().make_stream();
  const Buffer a = upload(device(), *stream, Samples{0x1p-130F, 0x1p-100F, 0x1p-63F, 2});
  const Buffer b = upload(device(), *stream, Samples{0x1p30F, 0x1p-30F, 0x1p-63F, 3});
  const auto row = [](const Buffer& of) { return StridedOperand{.data = of.as<float>()}; };
  launch(*stream, BinaryForward<Multiplication>{row(a), row(b), b.as<float>(), 4}, {1, 4});
  // As bits, since this thread would itself take a denormal for zero.
  EXPECT_EQ(bytes_in(download(*stream, b)), bytes_in(Samples{0, 0, 0x1p-126F, 6}));
}

TEST_P(Libraries, TheMovingAverageIsTheSameInFoursAndSingly) {
  const auto stream = device().make_stream();
  const Buffer weights = upload(device(), *stream, Samples{8, 4, 0, -4, 12});
  const Buffer average = upload(device(), *stream, Samples(5, 4));
  for (const Index count : {4, 5}) {
    launch(*stream, MoveAverage{weights.as<float>(), average.as<float>(), 0.5F}, count);
  }
  EXPECT_EQ(download(*stream, average), (Samples{7, 4, 1, -2, 8}));
}

TEST_P(Libraries, TooMuchMemoryIsAClearError) {
  EXPECT_TRUE(contains(message_of<OutOfMemory>([&] { device().allocate(Index{1} << 46); }),
                       "cannot allocate 65536.0 GiB"));
}

}  // namespace
}  // namespace tutti::test
