// Scores in dB that are means over short frames, of signals that come in pieces. Both are undefined
// for a reference that is silent or shorter than one frame.
#pragma once

#include <optional>

#include "metrics/framer.h"
#include "metrics/power_spectrum.h"

namespace tutti::metrics {

/// Each frame's SNR is kept within -10 and 35 dB. Those with a reference of zeros are left out.
class SegmentalSnr {
 public:
  explicit SegmentalSnr(Index rate);

  void add(std::span<const float> reference, std::span<const float> estimate);
  std::optional<double> value() const;

 private:
  std::vector<float> window_;
  Framer wanted_;
  Framer got_;
  double sum_ = 0;
  double frames_ = 0;
};

/// Takes a first pass over the reference.
class StrongestBin {
 public:
  explicit StrongestBin(Index rate);

  void add(std::span<const float> reference);
  double power() const { return power_; }

 private:
  Framer framer_;
  PowerSpectrum spectrum_;
  double power_ = 0;
};

/// The root mean square over bins of the difference in level, down to 80 dB below the reference's
/// strongest bin.
class LogSpectralDistance {
 public:
  LogSpectralDistance(const StrongestBin& strongest, Index rate);

  void add(std::span<const float> reference, std::span<const float> estimate);
  std::optional<double> value() const;

 private:
  double floor_;
  Framer wanted_;
  Framer got_;
  PowerSpectrum spectrum_;
  double sum_ = 0;
  double frames_ = 0;
};

}  // namespace tutti::metrics
