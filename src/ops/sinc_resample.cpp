// The filter is symmetric, so each direction is the other's adjoint, up to a factor of two.
#include "ops/sinc_resample.h"

#include <cmath>
#include <numbers>

#include "graph/pass.h"
#include "ops/copy_kernels.h"
#include "ops/resize_time.h"
#include "ops/sinc_resample_kernels.h"
#include "ops/split_channels.h"

namespace tutti {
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

}  // namespace

Value double_rate(Value x) { return resample<DoubleRate>(x, 2 * x.extent(1)); }

Value halve_rate(Value x) {
  const Index length = ceil_div(x.extent(1), 2);
  return resample<HalveRate>(resize_time(x, 2 * length), length);
}

}  // namespace tutti
