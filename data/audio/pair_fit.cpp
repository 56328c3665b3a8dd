#include "data/audio/pair_fit.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/terminal.h"
#include "data/audio/augment/filters.h"
#include "data/audio/resample.h"

namespace tutti::data {
namespace {

constexpr Index kSearchedSeconds = 12;
constexpr Index kComparedSeconds = 4;

double dot(std::span<const float> a, std::span<const float> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus(),
                            [](double x, double y) { return x * y; });
}

Range loudest_part(const Samples& signal, Index rate) {
  const Index count = std::min(kComparedSeconds * rate, std::ssize(signal));
  Range best{0, count};
  double most = 0;
  for (Index first = 0; first + count <= std::ssize(signal); first += rate) {
    const auto part = std::span(signal).subspan(first, count);
    if (const double energy = dot(part, part); energy > most) most = energy, best.first = first;
  }
  return best;
}

/// Differences, at unit energy. They sharpen the peak of a correlation, and drop an offset.
Samples sharpened(Samples signal) {
  std::adjacent_difference(signal.begin(), signal.end(), signal.begin());
  signal[0] = 0;
  const double norm = std::sqrt(dot(signal, signal));
  for (float& sample : signal) sample = norm > 0 ? static_cast<float>(sample / norm) : 0;
  return signal;
}

struct Match {
  /// By how many samples the noisy side is late.
  Index lag = 0;
  /// The correlation there, and without a lag.
  float best = 0;
  float aligned = 0;
  /// Whether chance is ruled out.
  bool clear = false;
};

Match match_of(const Samples& clean, const Samples& noisy) {
  Samples reversed = sharpened(clean);
  std::ranges::reverse(reversed);
  const Index count = std::ssize(clean);
  const Index middle = count / 2;
  const Samples correlation = convolve(sharpened(noisy), reversed, count - 1 - middle);
  const auto peak = std::ranges::max_element(correlation, {}, [](float x) { return std::abs(x); });
  const double usual = std::sqrt(dot(correlation, correlation) / static_cast<double>(count));
  return {peak - correlation.begin() - middle, *peak, correlation[middle],
          std::abs(*peak) > 0.5 || (std::abs(*peak) > 0.15 && std::abs(*peak) > 12 * usual)};
}

/// The power of the quietest tenth, against the mean. Noise fills in the pauses.
double floor_of(const Samples& signal, Index rate) {
  const Index length = std::min(rate / 50, std::ssize(signal));
  std::vector<double> energies(std::ssize(signal) / length);
  for (Index i = 0; i < std::ssize(energies); ++i) {
    const auto frame = std::span(signal).subspan(i * length, length);
    energies[i] = dot(frame, frame);
  }
  std::ranges::sort(energies);
  return energies[energies.size() / 10] * static_cast<double>(energies.size()) /
         dot(signal, signal);
}

/// Added noise is independent of the clean side, and a part of the noisy one. That test fails if
/// the levels differ, so a far higher floor counts too.
bool seems_swapped(const Samples& clean, const Samples& noisy, Index rate) {
  const double cross = dot(clean, noisy);
  const auto share_in = [&](const Samples& side) {
    const double energy = dot(side, side);
    return std::abs(energy - cross) / std::sqrt(energy);
  };
  const double clean_floor = floor_of(clean, rate);
  const double noisy_floor = floor_of(noisy, rate);
  return clean_floor > 10 * noisy_floor ||
         (share_in(clean) > 4 * share_in(noisy) && clean_floor >= 0.8 * noisy_floor);
}

/// Chance likens the difference to the speech as much before it as after; an echo comes only after.
bool leaves_speech(const Samples& clean, Samples noisy, Index rate) {
  std::ranges::transform(noisy, clean, noisy.begin(), std::minus());
  Samples reversed = sharpened(clean);
  std::ranges::reverse(reversed);
  const Index middle = std::ssize(clean) / 2;
  const Samples correlation =
      convolve(sharpened(std::move(noisy)), reversed, std::ssize(clean) - 1 - middle);
  const Index reach = std::min(rate / 5, middle - 1);
  const auto before = std::span(correlation).subspan(middle - reach, reach);
  const auto after = std::span(correlation).subspan(middle + 1, reach);
  return std::abs(correlation[middle]) > 0.4F || dot(after, after) > 2 * dot(before, before);
}

}  // namespace

PairFit fit_of(const Clip& clean, const Clip& noisy) {
  const Index rate = clean.rate();
  const Index length = std::min(clean.length(), kSearchedSeconds * rate);
  const Samples start = clean.read(0, {0, length});
  const Range part = loudest_part(start, rate);
  const Samples target(start.begin() + part.first, start.begin() + part.end());
  const Samples input = noisy.read(0, part);
  // Too little to judge by; silence has a warning of its own.
  if (part.count < rate / 10 || dot(target, target) == 0 || dot(input, input) == 0) return {};

  // Only files that have been indexed have a hash.
  if (clean.levels().hash != 0 && clean.levels().hash == noisy.levels().hash &&
      clean.frames() == noisy.frames()) {
    return {PairFit::kIdentical};
  }
  const Match match = match_of(target, input);
  if (match.clear && std::abs(match.best) > 1.1F * std::abs(match.aligned)) {
    return {PairFit::kOffset, match.lag};
  }
  const double likeness = dot(target, input) / std::sqrt(dot(target, target) * dot(input, input));
  if (std::abs(likeness) < 0.05 && std::abs(match.aligned) < 0.05F) return {PairFit::kUnrelated};
  if (likeness < 0 && match.aligned < 0) return {PairFit::kInverted};
  return {.kind = seems_swapped(target, input, rate) ? PairFit::kSwapped : PairFit::kSound,
          .additive = !leaves_speech(target, input, rate)};
}

Suspect suspect_of(const PairFit& fit, const Clip& noisy) {
  Suspect suspect{std::string(kMisfits.at(fit.kind).first), noisy.label()};
  if (fit.kind != PairFit::kOffset) return suspect;
  const double delay = 1000.0 * static_cast<double>(fit.lag) / static_cast<double>(noisy.rate());
  suspect.detail = fmt::format("is {} by {:.3g} ms", delay > 0 ? "late" : "early", std::abs(delay));
  return suspect;
}

bool trim_to_common_part(Clip& clean, Clip& noisy) {
  const AudioInfo& a = clean.info();
  const AudioInfo& b = noisy.info();
  if (a.channels != b.channels) {
    throw InputError("{} has {} but {} has {}; pairs must be alike", noisy.path_text(),
                     counted(b.channels, "channel"), clean.path_text(), a.channels);
  }
  // In seconds, times both rates.
  const Index clean_time = clean.frames().count * b.rate;
  const Index noisy_time = noisy.frames().count * a.rate;
  const Index surplus = clean_time - noisy_time;
  // Between two rates, lengths can only agree to within a sample of the lower one.
  if (std::abs(surplus) < std::max(a.rate, b.rate)) return false;
  // What is as long as the rest is no tail.
  if (std::abs(surplus) >= std::min({ceil_div(a.rate * b.rate, 10), clean_time, noisy_time})) {
    const auto length = [&](const Clip& clip) {
      return counted(clip.frames().count, "sample") +
             (a.rate == b.rate ? "" : fmt::format(" at {} Hz", clip.info().rate));
    };
    throw InputError(
        "{} has {} but {} has {}; pairs must be aligned, but for a tail of under 0.1 s",
        noisy.label(), length(noisy), clean.label(), length(clean));
  }
  Clip& longer = surplus > 0 ? clean : noisy;
  const Clip& shorter = surplus > 0 ? noisy : clean;
  longer.shorten_to(
      resampled_length(shorter.frames().count, shorter.info().rate, longer.info().rate));
  return true;
}

void check_trimmed(const PairFit& fit, const Clip& clean, const Clip& noisy) {
  if (fit.kind != PairFit::kOffset && fit.kind != PairFit::kUnrelated) return;
  throw InputError(
      "{} differs in length from {}, and {}; pairs must be aligned", noisy.label(), clean.label(),
      fit.kind == PairFit::kOffset ? suspect_of(fit, noisy).detail : "shows no trace of it");
}

}  // namespace tutti::data
