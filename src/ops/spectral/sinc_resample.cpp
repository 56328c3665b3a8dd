// The filter is symmetric, so each direction is the other's adjoint, up to a factor of two.
#include "ops/spectral/sinc_resample.h"

#include <cmath>
#include <numbers>

#include "graph/onnx.h"
#include "graph/pass.h"
#include "ops/shape/copy_kernels.h"
#include "ops/shape/crop.h"
#include "ops/shape/split_channels.h"
#include "ops/spectral/sinc_resample_kernels.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

std::vector<float> sinc_taps() {
  using std::numbers::pi;
  std::vector<float> taps(kSincTaps);
  for (Index k = 0; k < kSincTaps; ++k) {
    const double position = static_cast<double>(k) + 0.5;
    const double phase = pi * (position - 0.5 * kSincTaps);
    const double window = 0.5 - 0.5 * std::cos(2 * pi * position / kSincTaps);
    taps[k] = static_cast<float>(std::sin(phase) / phase * window);
  }
  return taps;
}

struct Resampler {
  Value x, taps, y;
  /// `time` is the length at the lower rate.
  Index examples, time;

  float* zero_padded(Pass& pass) const {
    const Index count = examples * (time + kSincTaps);
    return pass.zeroed(pass.scratch(count), count);
  }

  void up(Pass& pass, const float* from, float* to, float gain) const {
    float* padded = zero_padded(pass);
    pass.run(CopyRows{from, time, padded + kSincTaps / 2, time + kSincTaps}, {examples, time});
    pass.run(Interpolate{padded, pass.read(taps), to, time, gain}, {examples, time});
  }

  void down(Pass& pass, const float* from, float* to, float gain) const {
    float* padded = zero_padded(pass);
    pass.run(CopyOddSamples{from, padded + kSincTaps / 2, time, time + kSincTaps},
             {examples, time});
    pass.run(Decimate{from, padded, pass.read(taps), to, time, gain}, {examples, time});
  }
};

struct DoubleRate : Resampler {
  static constexpr const char* kName = "double_rate";
  void forward(Pass& pass) const { up(pass, pass.read(x), pass.write(y), 1); }
  void backward(Pass& pass) const { down(pass, pass.gradient(y), pass.input_gradient(x), 1); }
};

struct HalveRate : Resampler {
  static constexpr const char* kName = "halve_rate";
  void forward(Pass& pass) const { down(pass, pass.read(x), pass.write(y), 0.5F); }
  void backward(Pass& pass) const { up(pass, pass.gradient(y), pass.input_gradient(x), 0.5F); }
};

template <class T>
Value resample(Value x, Index length) {
  const Index channels = x.extent(2);
  x = split_channels(x);
  const Value taps = x.graph().constant(sinc_taps());
  const Value y = x.graph().tensor({x.extent(0), length, 1});
  x.graph().add(T{{x, taps, y, x.extent(0), std::min(length, x.extent(1))}}, {x, taps}, {y});
  return join_channels(y, channels);
}

constexpr Index kHalfSinc = kSincTaps / 2;

/// Filters each channel by itself.
Onnx::Name write_filter(Onnx& o, Value x, const std::vector<float>& taps, Index stride,
                        Index before) {
  const Index count = std::ssize(taps);
  const Onnx::Name weight =
      o.floats({x.extent(2), 1, count}, [&](Index i) { return taps[i % count]; });
  return o.node("Conv", {o.of(x), weight},
                {{"group", x.extent(2)},
                 {"strides", Shape{stride}},
                 {"pads", Shape{before, count - 1 - before}}});
}

Onnx::Name write_doubling(Onnx& o, Value x) {
  const auto column = [&](const Onnx::Name& of) {
    return o.node("Unsqueeze", {of, o.integers({3})});
  };
  const Onnx::Name odd = write_filter(o, x, sinc_taps(), 1, kHalfSinc - 1);
  const Onnx::Name pairs = o.node("Concat", {column(o.of(x)), column(odd)}, {{"axis", 3}});
  return o.node("Reshape", {pairs, o.integers({0, 0, -1})});
}

Onnx::Name write_halving(Onnx& o, Value x) {
  const std::vector<float> odd = sinc_taps();
  std::vector<float> taps(2 * kSincTaps - 1);
  for (Index k = 0; k < kSincTaps; ++k) taps[2 * k] = odd[k] / 2;
  taps[kSincTaps - 1] = 0.5F;
  return write_filter(o, x, taps, 2, kSincTaps - 1);
}

}  // namespace

// Both streams resample a block with its surroundings, and drop what the ends have spoilt.

Value double_rate(Value x) {
  const auto stream = [=](Streaming& s) {
    const Flow wide =
        s.windows(s.flow(x), {.kernel = kSincTaps, .before = kHalfSinc - 1, .after = kHalfSinc});
    return Flow{trim(double_rate(wide.block), kSincTaps - 2, kSincTaps), 2 * wide.delay,
                wide.length * 2};
  };
  return described(resample<DoubleRate>(x, 2 * x.extent(1)),
                   {{x}, stream, [=](Onnx& o) { return write_doubling(o, x); }});
}

Value halve_rate(Value x) {
  const auto stream = [=](Streaming& s) {
    Flow flow = s.windows(
        s.flow(x),
        {.kernel = 2 * kSincTaps, .stride = 2, .before = kSincTaps, .after = kSincTaps - 1});
    flow.block = trim(halve_rate(flow.block), kHalfSinc, kHalfSinc - 1);
    return flow;
  };
  const Index length = ceil_div(x.extent(1), 2);
  return described(resample<HalveRate>(resize_time(x, 2 * length), length),
                   {{x}, stream, [=](Onnx& o) { return write_halving(o, x); }});
}

}  // namespace tutti::ops
