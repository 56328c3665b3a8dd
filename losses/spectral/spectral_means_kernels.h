// The stages of the STFT comparison. A row is one frame of a tile, except in the last two.
#pragma once

#include <array>

#include "device/maths.h"

namespace tutti::losses {

// The means that each resolution always gives.
constexpr Index kErrorPower = 0;
constexpr Index kReferencePower = 1;
constexpr Index kLogDistance = 2;
constexpr Index kSpectralMeans = 3;

/// Where a tile's frames lie in a padded signal, counted from the start of its first window.
struct FrameLayout {
  Index example_stride;
  /// In the tile, for each example.
  Index frames;
  Index hop;
  Index window;
  Index fft_size;
  Index frame_stride;
};

// No term changes when the frames of both signals are rotated alike, so under either framing the
// window can go first and the zeros after it.
struct CutFrames {
  static constexpr Form kForm = Form::Rows;
  const float* signal;
  const float* window;
  float* frames;
  FrameLayout layout;

  template <class Team>
  TUTTI_KERNEL void operator()(Index row, const Team& team) const {
    const float* from =
        signal + row / layout.frames * layout.example_stride + row % layout.frames * layout.hop;
    float* to = frames + row * layout.frame_stride;
    team.each(layout.window, [&](Index i) { to[i] = from[i] * window[i]; });
    team.each(layout.fft_size - layout.window, [&](Index i) { to[layout.window + i] = 0; });
  }
};
TUTTI_SHARE_KERNEL(CutFrames);

TUTTI_KERNEL float power_of(const Complex& z) { return maths::mul_add(z.re, z.re, z.im * z.im); }

// The floor keeps sqrt and log finite on silence.
struct CompareSpectra {
  static constexpr Form kForm = Form::Rows;
  const Complex* estimate;
  const Complex* reference;
  float* reference_magnitude;
  double* partials;
  Index bins;
  Index bin_stride;
  float eps;

  template <class Team>
  TUTTI_KERNEL void operator()(Index row, const Team& team) const {
    const Index first = row * bin_stride;
    const auto sums = team.sum(bins, [&](Index k) {
      const float reference_power = maths::at_least(power_of(reference[first + k]), eps);
      const float wanted = sqrtf(reference_power);
      const float got = sqrtf(maths::at_least(power_of(estimate[first + k]), eps));
      reference_magnitude[first + k] = wanted;
      return std::array{(got - wanted) * (got - wanted), reference_power,
                        fabsf(maths::log(got / wanted))};
    });
    team.once([&] {
      for (Index j = 0; j < kSpectralMeans; ++j) partials[row * kSpectralMeans + j] = sums[j];
    });
  }
};
TUTTI_SHARE_KERNEL(CompareSpectra);

TUTTI_KERNEL void double_real_bins(Complex* bins, Index fft_size) {
  bins[0] = {2 * bins[0].re, 0};
  if (fft_size % 2 == 0) bins[fft_size / 2] = {2 * bins[fft_size / 2].re, 0};
}

// Gives the bins whose inverse transform is the gradient of each frame. That transform counts every
// bin twice but DC and Nyquist, so the others are halved here.
struct SpectrumGradient {
  static constexpr Form kForm = Form::Rows;
  const Complex* estimate;
  const float* reference_magnitude;
  /// Of the tile's first example.
  const double* d_means;
  Complex* gradient;
  Index means_stride;
  Index frames;
  Index fft_size;
  Index bin_stride;
  double per_element;
  float eps;

  template <class Team>
  TUTTI_KERNEL void operator()(Index row, const Team& team) const {
    const double* d = d_means + row / frames * means_stride;
    const auto error_weight = static_cast<float>(d[kErrorPower] * per_element);
    const auto log_weight = static_cast<float>(d[kLogDistance] * per_element / 2);
    const Complex* z = estimate + row * bin_stride;
    const float* wanted = reference_magnitude + row * bin_stride;
    Complex* out = gradient + row * bin_stride;
    team.each(fft_size / 2 + 1, [&](Index k) {
      const float re = z[k].re;
      const float im = z[k].im;
      const float power = power_of({re, im});
      const float got = sqrtf(maths::at_least(power, eps));
      const float inverse = 1.0F / got;
      const float error = got - wanted[k];
      const float slope = error_weight * error + log_weight * maths::sign(error) * inverse;
      const float factor = power < eps ? 0.0F : slope * inverse;
      out[k].re = factor * re;
      out[k].im = factor * im;
    });
    team.once([&] { double_real_bins(out, fft_size); });
  }
};
TUTTI_SHARE_KERNEL(SpectrumGradient);

// A row is a span of one example's samples, which gathers the frames that touch it in order. So the
// sums depend neither on the size of a tile nor on the order of rows.
struct OverlapAdd {
  static constexpr Form kForm = Form::Rows;
  static constexpr Index kSpan = 1024;
  const float* frames;
  const float* window;
  float* signal;
  FrameLayout layout;
  /// For each example.
  Index spans;

  template <class Team>
  TUTTI_KERNEL void operator()(Index row, const Team& team) const {
    const Index example = row / spans;
    const Index begin = row % spans * kSpan;
    const Index first = begin < layout.window ? 0 : (begin - layout.window) / layout.hop + 1;
    const Index last = maths::at_most((begin + kSpan - 1) / layout.hop, layout.frames - 1);
    for (Index frame = first; frame <= last; ++frame) {
      const Index start = frame * layout.hop;
      const Index skip = maths::at_least(begin - start, Index{0});
      const Index count = maths::at_most(begin + kSpan - start, layout.window) - skip;
      const float* from = frames + (example * layout.frames + frame) * layout.frame_stride + skip;
      float* to = signal + example * layout.example_stride + start + skip;
      team.each(count, [&](Index i) { to[i] = maths::mul_add(from[i], window[skip + i], to[i]); });
    }
  }
};
TUTTI_SHARE_KERNEL(OverlapAdd);

// A row is one example. `slopes` has those of the error's sum, and then those of the log
// distance's.
struct AddWeightedSlopes {
  static constexpr Form kForm = Form::Rows;
  const float* slopes;
  const double* d_means;
  float* gradient;
  Index time;
  Index values;
  Index means_stride;
  double per_element;

  template <class Team>
  TUTTI_KERNEL void operator()(Index row, const Team& team) const {
    const double* d = d_means + row * means_stride;
    const auto error_weight = static_cast<float>(d[kErrorPower] * per_element);
    const auto log_weight = static_cast<float>(d[kLogDistance] * per_element);
    const float* from = slopes + row * time;
    float* to = gradient + row * time;
    team.each(time, [&](Index t) {
      to[t] = maths::mul_add(error_weight, from[t],
                             maths::mul_add(log_weight, from[values + t], to[t]));
    });
  }
};
TUTTI_SHARE_KERNEL(AddWeightedSlopes);

}  // namespace tutti::losses
