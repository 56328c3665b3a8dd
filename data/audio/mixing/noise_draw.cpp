#include "data/audio/mixing/noise_draw.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tutti::data {
namespace {

/// The pole or zero of a first-order section with its corner at `hertz`.
double corner_root(Index hertz, Index rate) {
  return std::exp(-2 * std::numbers::pi * static_cast<double>(hertz) / static_cast<double>(rate));
}

const NoiseSource& choose_source(std::span<const NoiseSource> sources, Random& random) {
  if (std::ranges::count(sources, sources[0].weight, &NoiseSource::weight) == std::ssize(sources)) {
    return sources[random.below(std::ssize(sources))];
  }
  double total = 0;
  for (const NoiseSource& source : sources) total += source.weight;
  double rest = random.uniform(0, total);
  for (const NoiseSource& source : sources) {
    rest -= source.weight;
    if (rest < 0) return source;
  }
  return sources.back();
}

}  // namespace

ColouredNoise::ColouredNoise(Colour colour, Index rate, const Random& random) : random_(random) {
  constexpr Index kLowest = 20;
  if (colour == Colour::White) return;
  if (colour == Colour::Brown) sections_.push_back({corner_root(kLowest, rate), 0});
  // Poles and zeros take turns, an octave apart: half of a pole's slope on average.
  for (Index hertz = kLowest; colour == Colour::Pink && hertz < rate; hertz *= 4) {
    sections_.push_back({corner_root(hertz, rate), corner_root(2 * hertz, rate)});
  }
  // The filters start from rest, so their first few time constants are thrown away.
  next(rate / kLowest / 2);
}

Samples ColouredNoise::next(Index count) {
  Samples samples = std::move(spare_);
  const Index kept = std::ssize(samples);
  samples.resize(kept + round_up(std::max<Index>(count - kept, 0), 4));
  const std::span<float> fresh = std::span(samples).subspan(kept);
  random_.fill_normal(fresh);
  for (Section& section : sections_) {
    for (float& sample : fresh) {
      const double out = sample + section.carried;
      section.carried = section.pole * out - section.zero * sample;
      sample = static_cast<float>(out);
    }
  }
  spare_.assign(samples.begin() + count, samples.end());
  samples.resize(count);
  return samples;
}

NoiseDraw choose_noise(std::span<const NoiseSource> sources, Index channels, Index length,
                       Random& random) {
  const NoiseSource& source = choose_source(sources, random);
  if (const auto* colour = std::get_if<Colour>(&source.sound)) return {.colour = *colour};
  const auto& files = std::get<std::vector<NoiseFile>>(source.sound);
  const NoiseFile& file = files[random.below(std::ssize(files))];
  const Index offered = file.clip.info().channels;
  const Index available = file.clip.length();
  const Index together = offered == channels ? channels : 1;
  NoiseDraw draw{.file = &file, .cuts = std::vector<NoiseCut>(channels / together)};
  for (NoiseCut& cut : draw.cuts) {
    cut.channels = {random.below(offered - together + 1), together};
    cut.offset = random.below(available >= length ? available - length + 1 : available);
  }
  return draw;
}

double noise_gain(double speech_energy, double noise_energy, double snr_db) {
  return noise_energy == 0 ? 0
                           : std::sqrt(speech_energy / noise_energy) * std::pow(10, -snr_db / 20);
}

}  // namespace tutti::data
