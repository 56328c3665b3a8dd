// Analysis and synthesis are each other's adjoint, but for the weight of the mirrored bins. So each
// serves one operation's forward pass and the other's backward pass.
#include "ops/stft.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/error.h"
#include "graph/pass.h"
#include "ops/stft_kernels.h"

namespace tutti {
namespace {

std::vector<float> root_hann(Index size) {
  std::vector<float> window(size);
  for (Index i = 0; i < size; ++i) {
    const double turns = static_cast<double>(i) / static_cast<double>(size);
    window[i] = static_cast<float>(std::sin(std::numbers::pi * turns));
  }
  return window;
}

/// Also undoes the gain of overlapping frames, and that of the unnormalised transforms.
std::vector<float> synthesis_window(FrameSizes sizes) {
  std::vector<float> window = root_hann(sizes.fft_size);
  std::vector<double> gains(sizes.hop);
  for (Index i = 0; i < sizes.fft_size; ++i) gains[i % sizes.hop] += window[i] * window[i];
  for (Index i = 0; i < sizes.fft_size; ++i) {
    window[i] /= static_cast<float>(gains[i % sizes.hop] * static_cast<double>(sizes.fft_size));
  }
  return window;
}

struct ShortTimeTransform {
  Value signal, window, spectrum;
  FrameSizes sizes;

  FrameGrid grid() const {
    const Fft one{sizes.fft_size, 1};
    return {signal.extent(1), signal.extent(2),    spectrum.extent(1), sizes.fft_size,
            sizes.hop,        one.sample_stride(), one.bin_stride()};
  }

  Index rows() const { return signal.extent(0) * spectrum.extent(1) * signal.extent(2); }

  /// A cache's worth of rows on the CPU, and all of them on a GPU.
  Index tile_rows(const Pass& pass) const {
    const Index limit = pass.traits().tile_bytes;
    if (limit == 0) return rows();
    return std::clamp<Index>(limit / bytes_of<float>(sizes.fft_size), 1, rows());
  }

  void analyse(Pass& pass, const float* from, float* to, float gain) const {
    const FrameGrid g = grid();
    const Index tile = tile_rows(pass);
    const float* w = pass.read(window);
    float* frames = pass.scratch(tile * g.sample_stride);
    auto* bins = pass.scratch<Complex>(tile * g.bin_stride);
    for (Index first = 0; first < rows(); first += tile) {
      const Fft fft{g.size, std::min(tile, rows() - first)};
      pass.run(WindowCausalFrames{from, w, frames, g, first}, fft.count);
      pass.stream().fft(fft, frames, bins);
      pass.run(BinsToPlanes{bins, to, g, first, gain}, fft.count);
    }
  }

  void synthesise(Pass& pass, const float* from, float* to, float gain) const {
    const FrameGrid g = grid();
    const Index tile = tile_rows(pass);
    float* frames = pass.scratch(rows() * g.sample_stride);
    auto* bins = pass.scratch<Complex>(tile * g.bin_stride);
    for (Index first = 0; first < rows(); first += tile) {
      const Fft fft{g.size, std::min(tile, rows() - first)};
      pass.run(PlanesToBins{from, bins, g, first, gain}, fft.count);
      pass.stream().inverse_fft(fft, bins, frames + first * g.sample_stride);
    }
    pass.run(GatherHops{frames, pass.read(window), to, g}, rows());
  }
};

struct ToSpectrum : ShortTimeTransform {
  static constexpr const char* kName = "stft";
  void forward(Pass& pass) const { analyse(pass, pass.read(signal), pass.write(spectrum), 1); }
  void backward(Pass& pass) const {
    synthesise(pass, pass.gradient(spectrum), pass.input_gradient(signal), 0.5F);
  }
};

struct ToSignal : ShortTimeTransform {
  static constexpr const char* kName = "istft";
  void forward(Pass& pass) const { synthesise(pass, pass.read(spectrum), pass.write(signal), 1); }
  void backward(Pass& pass) const {
    analyse(pass, pass.gradient(signal), pass.input_gradient(spectrum), 2);
  }
};

}  // namespace

Value stft(Value x, FrameSizes sizes) {
  Graph& graph = x.graph();
  const Index frames = ceil_div(x.extent(1) + sizes.overlap(), sizes.hop);
  const Value window = graph.constant(root_hann(sizes.fft_size));
  const Value spectrum = graph.tensor({x.extent(0), frames, 2 * x.extent(2) * sizes.bins()});
  graph.add(ToSpectrum{{x, window, spectrum, sizes}}, {x, window}, {spectrum});
  return spectrum;
}

Value inverse_stft(Value spectrum, FrameSizes sizes) {
  const Index time = spectrum.extent(1) * sizes.hop - sizes.overlap();
  const Index width = 2 * sizes.bins();
  if (spectrum.extent(2) % width != 0) {
    throw InputError("istft of size {} needs {} values a frame for each channel, but gets {}",
                     sizes.fft_size, width, spectrum.extent(2));
  }
  expect_shapes(time > 0, ToSignal::kName, {spectrum});
  Graph& graph = spectrum.graph();
  const Value window = graph.constant(synthesis_window(sizes));
  const Value y = graph.tensor({spectrum.extent(0), time, spectrum.extent(2) / width});
  graph.add(ToSignal{{y, window, spectrum, sizes}}, {spectrum, window}, {y});
  return y;
}

}  // namespace tutti
