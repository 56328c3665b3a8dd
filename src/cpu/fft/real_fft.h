// Real FFTs of one size on FFTW. Plans are chosen without timing, so they are the same in each run.
#pragma once

#include <memory>

#include "device/kernel.h"

namespace tutti::cpu {

/// Rows must be aligned as `Fft` lays them out.
class RealFft {
 public:
  explicit RealFft(Index size);
  ~RealFft();
  RealFft(const RealFft&) = delete;
  RealFft& operator=(const RealFft&) = delete;

  void forward(const float* samples, Complex* bins);
  /// May destroy `bins`.
  void inverse(Complex* bins, float* samples);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tutti::cpu
