// Analysis and synthesis are each other's adjoint, but for the weight of the mirrored bins. So each
// serves one operation's forward pass and the other's backward pass.
#include "ops/spectral/stft.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/error.h"
#include "graph/onnx.h"
#include "graph/pass.h"
#include "ops/shape/reshape.h"
#include "ops/spectral/stft_kernels.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

std::vector<float> analysis_window(FrameSizes sizes) {
  return sizes.window.samples(sizes.fft_size, sizes.fft_size);
}

/// Also undoes the gain of overlapping frames, and that of the unnormalised transforms.
std::vector<float> synthesis_window(FrameSizes sizes) {
  std::vector<float> window = analysis_window(sizes);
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
  /// The zeros in front of the signal. A stream brings its own, and has no backward pass.
  Index padding = sizes.overlap();

  FrameGrid grid() const {
    const Fft one{sizes.fft_size, 1};
    return {signal.extent(1), signal.extent(2),    spectrum.extent(1), sizes.fft_size,
            sizes.hop,        one.sample_stride(), one.bin_stride()};
  }

  Index rows() const { return signal.extent(0) * spectrum.extent(1) * signal.extent(2); }

  void analyse(Pass& pass, const float* from, float* to, float gain) const {
    const FrameGrid g = grid();
    const Index tile = pass.traits().tile_frames(g.size, rows());
    const float* w = pass.read(window);
    float* frames = pass.scratch(tile * g.sample_stride);
    auto* bins = pass.scratch<Complex>(tile * g.bin_stride);
    for (Index first = 0; first < rows(); first += tile) {
      const Fft fft{g.size, std::min(tile, rows() - first)};
      pass.run(WindowCausalFrames{from, w, frames, g, first, padding}, fft.count);
      pass.stream().fft(fft, frames, bins);
      pass.run(BinsToPlanes{bins, to, g, first, gain}, fft.count);
    }
  }

  void synthesise(Pass& pass, const float* from, float* to, float gain) const {
    const FrameGrid g = grid();
    const Index tile = pass.traits().tile_frames(g.size, rows());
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

/// The real or imaginary parts of a transform, as a convolution's weights for each channel. ONNX
/// has an STFT of its own, but few runtimes do, and it has no inverse.
Onnx::Name write_basis(Onnx& o, const std::vector<float>& window, Index channels, bool imaginary,
                       double mirrored_gain) {
  const Index size = std::ssize(window);
  const Index bins = size / 2 + 1;
  std::vector<double> wave(size);
  for (Index i = 0; i < size; ++i) {
    const double phase = 2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(size);
    wave[i] = imaginary ? -std::sin(phase) : std::cos(phase);
  }
  return o.floats({channels * bins, 1, size}, [&](Index i) {
    const Index bin = i / size % bins;
    const double gain = 2 * bin % size == 0 ? 1 : mirrored_gain;
    return static_cast<float>(gain * window[i % size] * wave[bin * (i % size) % size]);
  });
}

Onnx::Name write_analysis(Onnx& o, Value x, FrameSizes sizes, const Shape& pads) {
  const auto part = [&](bool imaginary) {
    const Onnx::Name basis = write_basis(o, analysis_window(sizes), x.extent(2), imaginary, 1);
    return o.node("Conv", {o.of(x), basis},
                  {{"group", x.extent(2)}, {"strides", Shape{sizes.hop}}, {"pads", pads}});
  };
  return o.node("Concat", {part(false), part(true)}, {{"axis", 1}});
}

Onnx::Name write_synthesis(Onnx& o, Value spectrum, FrameSizes sizes, Index channels) {
  const Onnx::Names halves = o.halves(o.of(spectrum));
  const auto part = [&](std::size_t half) {
    const Onnx::Name basis = write_basis(o, synthesis_window(sizes), channels, half == 1, 2);
    return o.node(
        "ConvTranspose", {halves[half], basis},
        {{"group", channels}, {"strides", Shape{sizes.hop}}, {"pads", Shape(2, sizes.overlap())}});
  };
  return o.node("Add", {part(0), part(1)});
}

Value transform(Value x, FrameSizes sizes, const Axis& axis) {
  Graph& graph = x.graph();
  const Value window = graph.constant(analysis_window(sizes));
  const Value spectrum =
      graph.tensor({x.extent(0), axis.windows(), 2 * x.extent(2) * sizes.bins()});
  graph.add(ToSpectrum{{x, window, spectrum, sizes, axis.before}}, {x, window}, {spectrum});
  const auto stream = [=](Streaming& s) {
    Flow flow = s.windows(s.flow(x), axis);
    flow.block = transform(flow.block, sizes, {flow.block.extent(1), sizes.fft_size, sizes.hop});
    return flow;
  };
  return described(spectrum, {{x}, stream, [=](Onnx& o) {
                                return write_analysis(o, x, sizes, {axis.before, axis.after});
                              }});
}

}  // namespace

Value stft(Value x, FrameSizes sizes) {
  return transform(
      x, sizes, {x.extent(1), sizes.fft_size, sizes.hop, 1, sizes.overlap(), sizes.fft_size - 1});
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
  const auto stream = [=](Streaming& s) {
    const Flow frames = s.flow(spectrum);
    const Index history = ceil_div(sizes.overlap(), sizes.hop);
    const Value samples = inverse_stft(s.with_history(frames, history), sizes);
    return Flow{trim(samples, history * sizes.hop - sizes.overlap(), 0),
                frames.delay * sizes.hop + sizes.overlap(),
                frames.length * sizes.hop - sizes.overlap()};
  };
  return described(y, {{spectrum}, stream, [=](Onnx& o) {
                         return write_synthesis(o, spectrum, sizes, y.extent(2));
                       }});
}

Value with_frequency_axis(Value spectrum, Index bins) {
  return move_axis(reshape(spectrum, 2, {-1, bins}), 3, 2);
}

Value without_frequency_axis(Value spectrum) { return reshape(move_axis(spectrum, 2, 3), 2, {-1}); }

}  // namespace tutti::ops
