// Short-time objective intelligibility (Taal, Hendriks, Heusdens and Jensen, 2011) and its extended
// form (Jensen and Taal, 2016), of signals that come in pieces.
#pragma once

#include <optional>

#include "metrics/framer.h"
#include "metrics/polyphase.h"
#include "metrics/power_spectrum.h"

namespace tutti::metrics {

/// At 10 kHz.
class StoiFrames {
 public:
  StoiFrames(Index rate, Index length);

  std::vector<std::span<const float>> push(std::span<const float> samples) {
    return framer_.push(polyphase_.push(samples));
  }

 private:
  Polyphase polyphase_;
  Framer framer_;
};

/// What counts as speech depends on it, so it takes a first pass over the reference.
class LoudestFrame {
 public:
  LoudestFrame(Index rate, Index length);

  void add(std::span<const float> reference);
  double energy() const { return energy_; }

 private:
  StoiFrames frames_;
  std::vector<float> window_;
  double energy_ = 0;
};

class Intelligibility {
 public:
  Intelligibility(const LoudestFrame& loudest, Index rate, Index length);
  Intelligibility(Intelligibility&&) noexcept;
  ~Intelligibility();

  void add(std::span<const float> reference, std::span<const float> estimate);

  // Both are undefined unless the reference has 30 frames of speech, about 0.4 s.
  std::optional<double> stoi() const { return per_segment(temporal_); }
  std::optional<double> estoi() const { return per_segment(spectral_); }

 private:
  struct Speech;

  std::optional<double> per_segment(double sum) const;

  double threshold_;
  std::vector<float> window_;
  PowerSpectrum spectrum_;
  std::unique_ptr<Speech> wanted_;
  std::unique_ptr<Speech> got_;
  Index speech_frames_ = 0;
  double temporal_ = 0;
  double spectral_ = 0;
};

}  // namespace tutti::metrics
