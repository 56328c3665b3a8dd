#include "report/samples/spectrogram.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "cpu/fft/real_fft.h"
#include "report/samples/colours.h"

namespace tutti::report {

data::Image spectrogram(const data::Audio& audio) {
  constexpr Index kLongest = 2048;
  constexpr Index kMaxRows = 256;
  const Index size =
      std::clamp(static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(audio.rate / 24))),
                 Index{32}, kLongest);
  const Index hop = size / 2;
  const Index length = std::ssize(audio.channels.at(0));
  const Index rows = std::min(hop, kMaxRows);
  const Index columns = length / hop + 1;
  Samples window(size);
  for (Index i = 0; i < size; ++i) {
    const double sine =
        std::sin(std::numbers::pi * static_cast<double>(i) / static_cast<double>(size));
    window[i] = static_cast<float>(sine * sine);
  }

  cpu::RealFft fft(size);
  std::array<float, kLongest> frame{};
  std::array<Complex, kLongest / 2 + 1> bins{};
  data::Image image{{rows, columns}, 1, Samples(rows * columns)};
  for (const Samples& channel : audio.channels) {
    for (Index column = 0; column < columns; ++column) {
      for (Index i = 0; i < size; ++i) {
        const Index at = (column - 1) * hop + i;
        frame[i] = at >= 0 && at < length ? window[i] * channel[at] : 0;
      }
      fft.forward(frame.data(), bins.data());
      for (Index k = 0; k < hop; ++k) {
        image.values[(rows - 1 - k * rows / hop) * columns + column] +=
            bins[k].re * bins[k].re + bins[k].im * bins[k].im;
      }
    }
  }
  for (float& value : image.values) value = 10 * std::log10(value + 1e-20F);
  return image;
}

data::Image painted_spectrogram(const data::Image& decibels, float top) {
  data::Image image{decibels.size, 3, {}};
  image.values.reserve(3 * decibels.values.size());
  for (const float value : decibels.values) {
    const RgbColour colour = heat_colour(1 + (value - top) / kSpectrogramRange);
    image.values.insert(image.values.end(), colour.begin(), colour.end());
  }
  return image;
}

}  // namespace tutti::report
