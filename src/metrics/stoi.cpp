#include "metrics/stoi.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace tutti::metrics {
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

using Stretch = std::array<double, kSegment>;
using Segment = std::array<Stretch, kBands>;

double frame_energy(std::span<const float> frame, std::span<const float> window) {
  double energy = 0;
  for (Index i = 0; i < kFrame; ++i) {
    const double sample = window[i] * frame[i];
    energy += sample * sample;
  }
  return energy;
}

/// The first bin of each third of an octave.
std::array<Index, kBands + 1> band_edges() {
  std::array<Index, kBands + 1> edges{};
  for (Index band = 0; band <= kBands; ++band) {
    const double hertz = kLowestCentre * std::exp2((static_cast<double>(band) - 0.5) / 3);
    edges[band] = std::lround(hertz * kFftSize / kStoiRate);
  }
  return edges;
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

// As in the authors' program, a frame that ends on the last sample is not taken.
StoiFrames::StoiFrames(Index rate, Index length)
    : polyphase_(rate, kStoiRate, length), framer_(kFrame + 1, kHop) {}

LoudestFrame::LoudestFrame(Index rate, Index length)
    : frames_(rate, length), window_(open_hann_window(kFrame)) {}

void LoudestFrame::add(std::span<const float> reference) {
  for (const auto frame : frames_.push(reference)) {
    energy_ = std::max(energy_, frame_energy(frame, window_));
  }
}

/// One signal with its pauses cut out, as the magnitude in each band of its latest frames.
struct Intelligibility::Speech {
  StoiFrames frames;
  /// Frames of speech, overlapped and added, from the start of the last but one.
  std::array<float, kFrame + kHop> joined{};
  Segment envelopes{};

  void join(std::span<const float> frame, std::span<const float> window, PowerSpectrum& spectrum) {
    static const auto edges = band_edges();
    std::fill(std::shift_left(joined.begin(), joined.end(), kHop), joined.end(), 0.0F);
    for (Index i = 0; i < kFrame; ++i) joined[kHop + i] += window[i] * frame[i];
    const auto bins = spectrum.of(joined).begin();
    for (Index band = 0; band < kBands; ++band) {
      *std::shift_left(envelopes[band].begin(), envelopes[band].end(), 1) =
          std::sqrt(std::accumulate(bins + edges[band], bins + edges[band + 1], 0.0));
    }
  }
};

Intelligibility::Intelligibility(const LoudestFrame& loudest, Index rate, Index length)
    : threshold_(kSpeechRange * loudest.energy()),
      window_(open_hann_window(kFrame)),
      spectrum_(kFrame, kFftSize),
      wanted_(std::make_unique<Speech>(Speech{{rate, length}})),
      got_(std::make_unique<Speech>(*wanted_)) {}

Intelligibility::Intelligibility(Intelligibility&&) noexcept = default;
Intelligibility::~Intelligibility() = default;

void Intelligibility::add(std::span<const float> reference, std::span<const float> estimate) {
  const auto wanted = wanted_->frames.push(reference);
  const auto got = got_->frames.push(estimate);
  for (std::size_t frame = 0; frame < wanted.size(); ++frame) {
    if (frame_energy(wanted[frame], window_) <= threshold_) continue;
    wanted_->join(wanted[frame], window_, spectrum_);
    got_->join(got[frame], window_, spectrum_);
    // The first frame only begins one of the joined signal.
    if (++speech_frames_ <= kSegment) continue;
    temporal_ += temporal_correlation(wanted_->envelopes, got_->envelopes);
    spectral_ += spectral_correlation(wanted_->envelopes, got_->envelopes);
  }
}

std::optional<double> Intelligibility::per_segment(double sum) const {
  if (speech_frames_ <= kSegment) return std::nullopt;
  return sum / static_cast<double>(speech_frames_ - kSegment);
}

}  // namespace tutti::metrics
