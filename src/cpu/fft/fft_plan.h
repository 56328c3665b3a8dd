// The steps and factors of a real FFT of one size. The size alone decides them.
#pragma once

#include <vector>

#include "device/kernel.h"

namespace tutti::cpu {

/// Butterflies of `radix` points that lie `stride` apart.
struct FftStage {
  Index radix;
  Index stride;
  /// [stride, radix - 1].
  std::vector<Complex> twiddles;
  /// The radix's own roots of unity.
  std::vector<Complex> roots;
};

/// The transform works in place on complex slots, and leaves its bins in an order of its own. An
/// even size is taken as half as many points, z[n] = x[2n] + i·x[2n + 1], and then untangled.
struct FftPlan {
  explicit FftPlan(Index real_size);

  Index bins() const { return size / 2 + 1; }
  bool packed() const { return size % 2 == 0; }

  Index size;
  Index points;
  /// What the stages transform. Where `points` has a large prime factor, Bluestein's algorithm
  /// turns it into a convolution of this greater length.
  Index length;
  std::vector<FftStage> stages;
  /// The slot of each point's result. Behind them is one more, for a packed size's last bin.
  std::vector<Index> places;
  /// -i·exp(-2πik / size), up to a quarter of the size.
  std::vector<Complex> untangling;
  /// For Bluestein's algorithm: exp(-πik² / points), and the spectrum of its conjugate by slot.
  std::vector<Complex> chirp;
  std::vector<Complex> chirp_spectrum;
};

}  // namespace tutti::cpu
