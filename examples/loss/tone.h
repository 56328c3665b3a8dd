// A second of a 440 Hz tone at 16 kHz, with or without noise.
#pragma once

#include <cmath>
#include <random>
#include <vector>

inline std::vector<float> tone(double noise) {
  std::mt19937 random(1);
  std::vector<float> samples(16000);
  double phase = 0;
  for (float& sample : samples) {
    const double uniform = static_cast<double>(random()) / std::mt19937::max() * 2 - 1;
    sample = static_cast<float>(0.5 * std::sin(phase) + noise * uniform);
    phase += 2 * M_PI * 440 / 16000;
  }
  return samples;
}
