#include "data/noise.h"

#include <cmath>
#include <numbers>

#include "core/error.h"

namespace tutti {
namespace {

constexpr Index kLowestHertz = 20;

/// The pole or zero of a first-order section with its corner at `hertz`.
double root_at(Index hertz, Index rate) {
  return std::exp(-2 * std::numbers::pi * static_cast<double>(hertz) / static_cast<double>(rate));
}

void filter(Samples& samples, double pole, double zero) {
  double carried = 0;
  for (float& sample : samples) {
    const double out = sample + carried;
    carried = pole * out - zero * sample;
    sample = static_cast<float>(out);
  }
}

Samples draw_from_file(const Clip& clip, Index length, Random& random) {
  const Index channel = random.below(clip.info().channels);
  if (clip.length() >= length) {
    return clip.read(channel, {random.below(clip.length() - length + 1), length});
  }
  const Samples whole = clip.read(channel, {0, clip.length()});
  const Index offset = random.below(clip.length());
  Samples looped(length);
  for (Index i = 0; i < length; ++i) looped[i] = whole[(offset + i) % std::ssize(whole)];
  return looped;
}

double energy(std::span<const float> samples) {
  double total = 0;
  for (const double sample : samples) total += sample * sample;
  return total;
}

}  // namespace

Colour colour_named(std::string_view name) {
  if (name == "builtin:white") return Colour::White;
  if (name == "builtin:pink") return Colour::Pink;
  if (name == "builtin:brown") return Colour::Brown;
  throw InputError("there is no {}; use builtin:white, builtin:pink or builtin:brown", name);
}

Samples coloured_noise(Colour colour, Index length, Index rate, Random& random) {
  // The filters start from rest, so their first few time constants are thrown away.
  const Index settling = colour == Colour::White ? 0 : rate / kLowestHertz / 2;
  Samples samples(settling + length);
  random.fill_normal(samples);
  if (colour == Colour::Brown) filter(samples, root_at(kLowestHertz, rate), 0);
  if (colour == Colour::Pink) {
    // Poles and zeros take turns, an octave apart: half of a pole's slope on average.
    for (Index hertz = kLowestHertz; hertz < rate; hertz *= 4) {
      filter(samples, root_at(hertz, rate), root_at(2 * hertz, rate));
    }
  }
  samples.erase(samples.begin(), samples.begin() + settling);
  return samples;
}

Samples draw_noise(std::span<const NoiseSource> sources, Index length, Index rate, Random& random,
                   std::string* file) {
  const NoiseSource& source = sources[random.below(std::ssize(sources))];
  if (const auto* colour = std::get_if<Colour>(&source)) {
    return coloured_noise(*colour, length, rate, random);
  }
  const auto& clips = std::get<std::vector<Clip>>(source);
  const Clip& clip = clips[random.below(std::ssize(clips))];
  if (file != nullptr) *file = clip.path();
  return draw_from_file(clip, length, random);
}

void mix_in(std::span<float> speech, std::span<const float> noise, double snr_db) {
  const double noise_energy = energy(noise);
  if (noise_energy == 0) return;
  const double gain = std::sqrt(energy(speech) / noise_energy) * std::pow(10, -snr_db / 20);
  for (std::size_t i = 0; i < speech.size(); ++i) speech[i] += static_cast<float>(gain * noise[i]);
}

}  // namespace tutti
