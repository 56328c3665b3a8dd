#include "data/noise.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/error.h"
#include "data/filters.h"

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

Channels read_noise_file(const NoiseFile& file, Range channels, Range samples) {
  Channels noise = file.clip.read(channels, samples);
  if (!file.speech) return noise;
  const Channels speech = file.speech->read(channels, samples);
  for (Index c = 0; c < channels.count; ++c) {
    std::ranges::transform(noise[c], speech[c], noise[c].begin(), std::minus());
  }
  return noise;
}

Channels draw_from_file(const NoiseFile& file, Index count, Index length, Random& random) {
  const Range channels{random.below(file.clip.info().channels - count + 1), count};
  const Index available = file.clip.length();
  if (available >= length) {
    return read_noise_file(file, channels, {random.below(available - length + 1), length});
  }
  Channels noise = read_noise_file(file, channels, {0, available});
  const Index offset = random.below(available);
  for (Samples& channel : noise) {
    std::rotate(channel.begin(), channel.begin() + offset, channel.end());
    channel.resize(length);
    for (Index t = available; t < length; ++t) channel[t] = channel[t - available];
  }
  return noise;
}

const NoiseSource& draw_source(std::span<const NoiseSource> sources, Random& random) {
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

Noise draw_noise(std::span<const NoiseSource> sources, Index channels, Index length, Index rate,
                 Random& random) {
  const NoiseSource& source = draw_source(sources, random);
  Noise noise{Channels(channels)};
  if (const auto* colour = std::get_if<Colour>(&source.sound)) {
    for (Samples& channel : noise.channels) channel = coloured_noise(*colour, length, rate, random);
    return noise;
  }
  const auto& files = std::get<std::vector<NoiseFile>>(source.sound);
  const NoiseFile& file = files[random.below(std::ssize(files))];
  noise.origin = file.clip.path();
  if (file.speech) noise.origin += " minus " + file.speech->path().string();
  if (file.clip.info().channels == channels) {
    noise.channels = draw_from_file(file, channels, length, random);
    return noise;
  }
  for (Samples& channel : noise.channels) {
    channel = std::move(draw_from_file(file, 1, length, random).front());
  }
  return noise;
}

void mix_in(Channels& speech, const Channels& noise, double snr_db) {
  const double noise_energy = energy_of(noise);
  if (noise_energy == 0) return;
  const double gain = std::sqrt(energy_of(speech) / noise_energy) * std::pow(10, -snr_db / 20);
  for (std::size_t c = 0; c < speech.size(); ++c) {
    for (std::size_t t = 0; t < speech[c].size(); ++t) {
      speech[c][t] += static_cast<float>(gain * noise[c][t]);
    }
  }
}

}  // namespace tutti
