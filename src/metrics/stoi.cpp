#include "metrics/stoi.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "metrics/polyphase.h"
#include "metrics/power_spectrum.h"

namespace tutti {
namespace {

constexpr Index kStoiRate = 10'000;
constexpr Index kFrame = 256;
constexpr Index kHop = kFrame / 2;
constexpr Index kFftSize = 512;
constexpr Index kBands = 15;
constexpr double kLowestCentre = 150;
/// The frames that are judged together.
constexpr Index kSegment = 30;
/// A frame is speech if it is within 40 dB of the loudest.
constexpr double kSpeechRange = 1e-4;
/// 1 + 10^(15/20): a distortion of more than 15 dB above the speech does no further harm.
constexpr double kCeiling = 6.623413251903491;

using Envelopes = std::array<std::vector<double>, kBands>;
using Stretch = std::array<double, kSegment>;
using Segment = std::array<Stretch, kBands>;

/// As in the authors' program, a frame that ends on the last sample is not taken.
Index frames_in(std::span<const float> signal) {
  return ceil_div(std::max<Index>(0, std::ssize(signal) - kFrame), kHop);
}

/// Where each starts.
std::vector<Index> speech_frames(std::span<const float> reference, std::span<const float> window) {
  std::vector<double> energies(frames_in(reference));
  double loudest = 0;
  for (Index frame = 0; frame < std::ssize(energies); ++frame) {
    for (Index i = 0; i < kFrame; ++i) {
      const double sample = window[i] * reference[frame * kHop + i];
      energies[frame] += sample * sample;
    }
    loudest = std::max(loudest, energies[frame]);
  }
  std::vector<Index> starts;
  for (Index frame = 0; frame < std::ssize(energies); ++frame) {
    if (energies[frame] > kSpeechRange * loudest) starts.push_back(frame * kHop);
  }
  return starts;
}

std::vector<float> join_frames(std::span<const float> signal, const std::vector<Index>& starts,
                               std::span<const float> window) {
  std::vector<float> joined((starts.size() + 1) * kHop);
  for (Index frame = 0; frame < std::ssize(starts); ++frame) {
    for (Index i = 0; i < kFrame; ++i) {
      joined[frame * kHop + i] += window[i] * signal[starts[frame] + i];
    }
  }
  return joined;
}

/// The magnitude in each third of an octave, frame by frame.
Envelopes envelopes_of(std::span<const float> signal, PowerSpectrum& spectrum) {
  std::array<Index, kBands + 1> edges{};
  for (Index band = 0; band <= kBands; ++band) {
    const double hertz = kLowestCentre * std::exp2((static_cast<double>(band) - 0.5) / 3);
    edges[band] = std::lround(hertz * kFftSize / kStoiRate);
  }
  Envelopes envelopes;
  for (Index frame = 0; frame < frames_in(signal); ++frame) {
    const auto bins = spectrum.at(signal, frame * kHop).begin();
    for (Index band = 0; band < kBands; ++band) {
      envelopes[band].push_back(
          std::sqrt(std::accumulate(bins + edges[band], bins + edges[band + 1], 0.0)));
    }
  }
  return envelopes;
}

Segment segment_at(const Envelopes& envelopes, Index first) {
  Segment segment;
  for (Index band = 0; band < kBands; ++band) {
    std::copy_n(envelopes[band].begin() + first, kSegment, segment[band].begin());
  }
  return segment;
}

template <std::size_t N>
double inner(const std::array<double, N>& a, const std::array<double, N>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// With a mean of 0 and a norm of 1. What is constant becomes 0, and so correlates with nothing.
template <std::size_t N>
std::array<double, N> standardised(std::array<double, N> values) {
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / N;
  for (double& value : values) value -= mean;
  const double energy = inner(values, values);
  const double scale = energy == 0 ? 0 : 1 / std::sqrt(energy);
  for (double& value : values) value *= scale;
  return values;
}

/// At the reference's level, and no higher than the ceiling.
Stretch levelled(Stretch estimate, const Stretch& reference) {
  const double energy = inner(estimate, estimate);
  const double scale = energy == 0 ? 0 : std::sqrt(inner(reference, reference) / energy);
  for (Index i = 0; i < kSegment; ++i) {
    estimate[i] = std::min(scale * estimate[i], kCeiling * reference[i]);
  }
  return estimate;
}

/// STOI's measure: the correlation over time, averaged over the bands.
double temporal_correlation(const Segment& reference, const Segment& estimate) {
  double sum = 0;
  for (Index band = 0; band < kBands; ++band) {
    sum += inner(standardised(reference[band]),
                 standardised(levelled(estimate[band], reference[band])));
  }
  return sum / kBands;
}

/// ESTOI's: with each band standardised, the correlation across them, averaged over the frames.
double spectral_correlation(Segment reference, Segment estimate) {
  for (Stretch& band : reference) band = standardised(band);
  for (Stretch& band : estimate) band = standardised(band);
  const auto column = [](const Segment& segment, Index frame) {
    std::array<double, kBands> values{};
    for (Index band = 0; band < kBands; ++band) values[band] = segment[band][frame];
    return standardised(values);
  };
  double sum = 0;
  for (Index frame = 0; frame < kSegment; ++frame) {
    sum += inner(column(reference, frame), column(estimate, frame));
  }
  return sum / kSegment;
}

}  // namespace

Intelligibility intelligibility(std::span<const float> reference, std::span<const float> estimate,
                                Index rate) {
  const Polyphase polyphase(rate, kStoiRate);
  const std::vector<float> window = open_hann_window(kFrame);
  const std::vector<float> clean = polyphase.resample(reference);
  const std::vector<Index> starts = speech_frames(clean, window);
  const std::vector<float> speech = join_frames(clean, starts, window);
  const Index segments = frames_in(speech) - kSegment + 1;
  if (segments < 1) return {};

  PowerSpectrum spectrum(kFrame, kFftSize);
  const Envelopes wanted = envelopes_of(speech, spectrum);
  const Envelopes got =
      envelopes_of(join_frames(polyphase.resample(estimate), starts, window), spectrum);
  double temporal = 0;
  double spectral = 0;
  for (Index first = 0; first < segments; ++first) {
    const Segment x = segment_at(wanted, first);
    const Segment y = segment_at(got, first);
    temporal += temporal_correlation(x, y);
    spectral += spectral_correlation(x, y);
  }
  return {temporal / static_cast<double>(segments), spectral / static_cast<double>(segments)};
}

}  // namespace tutti
