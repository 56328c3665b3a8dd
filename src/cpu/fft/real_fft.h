// Real FFTs of one size, which may be any. They are quickest on Fft::kRowsAtOnce rows or more.
#pragma once

#include "cpu/fft/fft_routines.h"
#include "cpu/workspace.h"

namespace tutti::cpu {

/// Rows lie as far apart as `Fft` says, at any alignment. None affects another's bits.
class RealFft {
 public:
  explicit RealFft(Index size) : plan_(size) {}

  void forward(const float* samples, Complex* bins, Index rows = 1);
  /// The imaginary parts of the DC and Nyquist bins must be zero.
  void inverse(const Complex* bins, float* samples, Index rows = 1);
  void compare(const StftComparison& work);

 private:
  void* room(const FftRoutines& routines, Index vectors);

  FftPlan plan_;
  Workspace room_;
};

}  // namespace tutti::cpu
