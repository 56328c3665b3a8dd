#include <complex>
#include <numbers>

#include "graph/evaluator.h"
#include "support/every_device.h"
#include "support/samples.h"

namespace tutti {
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

// Causal padding makes a GPU unfold its windows, into a workspace that the second shape outgrows.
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
                   [&] { stream->convolve(shape, x.as<float>(), w.as<float>(), y.as<float>()); });
    Samples wanted(300);
    std::fill_n(wanted.begin(), length, 11);
    wanted[0] = 10;
    EXPECT_EQ(download(*stream, y), wanted);
  }
}

TEST_P(Libraries, TooMuchMemoryIsAClearError) {
  EXPECT_TRUE(contains(message_of<OutOfMemory>([&] { device().allocate(Index{1} << 46); }),
                       "cannot allocate 65536.0 GiB"));
}

}  // namespace
}  // namespace tutti
