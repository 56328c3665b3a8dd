// The second-order filters of an equaliser, by Bristow-Johnson's formulas.
#pragma once

#include <span>
#include <vector>

#include "core/index.h"

namespace tutti {

enum class BiquadShape { Peak, LowShelf, HighShelf, HighPass };

/// It starts at rest.
class Biquad {
 public:
  /// A peak has its `db` at `hertz`, and a shelf half of them. A high-pass has no use for them.
  Biquad(BiquadShape shape, double hertz, double db, double q, Index rate);

  double next(double x) {
    // Keeps the state from dying away into subnormal numbers, which are slow.
    x += 1e-100;
    const double y = b0_ * x + first_;
    first_ = b1_ * x - a1_ * y + second_;
    second_ = b2_ * x - a2_ * y;
    return y;
  }

 private:
  double b0_, b1_, b2_, a1_, a2_;
  double first_ = 0;
  double second_ = 0;
};

/// In place, one section after another.
void filter_through(std::vector<Biquad> sections, std::span<float> samples);

}  // namespace tutti
