// Each row of a spectrum has `width` real parts and then as many imaginary parts.
#pragma once

#include "device/maths.h"

namespace tutti::ops {

TUTTI_KERNEL float lifted_power(float re, float im, float lift) { return re * re + im * im + lift; }

struct PlanarMagnitudes {
  const float* spectrum;
  float* y;
  Index width;
  float exponent, lift;
  TUTTI_KERNEL void operator()(Index row, Index i) const {
    const Index re = 2 * row * width + i;
    const float power = lifted_power(spectrum[re], spectrum[re + width], lift);
    y[row * width + i] = maths::exp(0.5F * exponent * maths::log(power));
  }
};
TUTTI_SHARE_KERNEL(PlanarMagnitudes);

struct PlanarMagnitudesBackward {
  const float* spectrum;
  const float* y;
  const float* dy;
  float* d_spectrum;
  Index width;
  float exponent, lift;
  TUTTI_KERNEL void operator()(Index row, Index i) const {
    const Index re = 2 * row * width + i;
    const float power = lifted_power(spectrum[re], spectrum[re + width], lift);
    const float slope = dy[row * width + i] * exponent * y[row * width + i] / power;
    d_spectrum[re] = slope * spectrum[re];
    d_spectrum[re + width] = slope * spectrum[re + width];
  }
};
TUTTI_SHARE_KERNEL(PlanarMagnitudesBackward);

struct MaskPlanes {
  const float* spectrum;
  const float* mask;
  float* y;
  Index width;
  TUTTI_KERNEL void operator()(Index row, Index i) const {
    const Index re = 2 * row * width + i;
    y[re] = spectrum[re] * mask[row * width + i];
    y[re + width] = spectrum[re + width] * mask[row * width + i];
  }
};
TUTTI_SHARE_KERNEL(MaskPlanes);

struct PlanarMaskGradient {
  const float* spectrum;
  const float* dy;
  float* d_mask;
  Index width;
  TUTTI_KERNEL void operator()(Index row, Index i) const {
    const Index re = 2 * row * width + i;
    d_mask[row * width + i] = spectrum[re] * dy[re] + spectrum[re + width] * dy[re + width];
  }
};
TUTTI_SHARE_KERNEL(PlanarMaskGradient);

/// a·b; or with a `sign` of -1, a times the conjugate of b, as the gradients are.
struct MultiplyPlanes {
  const float* a;
  const float* b;
  float* y;
  Index width;
  float sign;
  TUTTI_KERNEL void operator()(Index row, Index i) const {
    const Index re = 2 * row * width + i;
    const float b_im = sign * b[re + width];
    y[re] = a[re] * b[re] - a[re + width] * b_im;
    y[re + width] = a[re] * b_im + a[re + width] * b[re];
  }
};
TUTTI_SHARE_KERNEL(MultiplyPlanes);

}  // namespace tutti::ops
