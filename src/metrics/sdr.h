// Signal-to-distortion ratios in dB, of signals that come in pieces. Both are undefined for a
// silent reference, and are kept within ±kMaxDecibels so that a perfect or a silent estimate leaves
// a mean finite.
#pragma once

#include <optional>
#include <span>

namespace tutti::metrics {

constexpr double kMaxDecibels = 150;

/// Scale-invariant, with the means removed.
class SiSdr {
 public:
  void add(std::span<const float> reference, std::span<const float> estimate);
  std::optional<double> value() const;

 private:
  /// The least-squares line through the estimate as a function of the reference.
  struct Fit {
    double count = 0;
    double reference_mean = 0;
    double estimate_mean = 0;
    double energy = 0;
    double product = 0;
    double distortion = 0;

    double scale() const { return energy == 0 ? 0 : product / energy; }
  };

  static Fit fitted(std::span<const float> reference, std::span<const float> estimate);
  static Fit merged(const Fit& a, const Fit& b);

  Fit fit_;
};

class Snr {
 public:
  void add(std::span<const float> reference, std::span<const float> estimate);
  std::optional<double> value() const;

 private:
  double energy_ = 0;
  double distortion_ = 0;
};

// Of one piece.
std::optional<double> si_sdr(std::span<const float> reference, std::span<const float> estimate);
std::optional<double> snr(std::span<const float> reference, std::span<const float> estimate);

}  // namespace tutti::metrics
