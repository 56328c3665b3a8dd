#include "data/audio/mixing/noise.h"

#include <algorithm>

#include "core/error.h"
#include "data/audio/augment/filters.h"
#include "data/audio/mixing/noise_draw.h"

namespace tutti::data {
namespace {

Channels read_noise_file(const NoiseFile& file, Range channels, Range samples) {
  Channels noise = file.clip.read(channels, samples);
  if (!file.speech) return noise;
  const Channels speech = file.speech->read(channels, samples);
  for (Index c = 0; c < channels.count; ++c) {
    std::ranges::transform(noise[c], speech[c], noise[c].begin(), std::minus());
  }
  return noise;
}

Channels read_cut(const NoiseFile& file, const NoiseCut& cut, Index length) {
  const Index available = file.clip.length();
  if (available >= length) return read_noise_file(file, cut.channels, {cut.offset, length});
  Channels noise = read_noise_file(file, cut.channels, {0, available});
  for (Samples& channel : noise) {
    std::rotate(channel.begin(), channel.begin() + cut.offset, channel.end());
    channel.resize(length);
    for (Index t = available; t < length; ++t) channel[t] = channel[t - available];
  }
  return noise;
}

}  // namespace

Colour colour_named(std::string_view name) {
  if (name == "builtin:white") return Colour::White;
  if (name == "builtin:pink") return Colour::Pink;
  if (name == "builtin:brown") return Colour::Brown;
  throw InputError("there is no {}; use builtin:white, builtin:pink or builtin:brown", name);
}

Samples coloured_noise(Colour colour, Index length, Index rate, Random& random) {
  ColouredNoise noise(colour, rate, random);
  Samples samples = noise.next(length);
  random = noise.random();
  return samples;
}

Noise draw_noise(std::span<const NoiseSource> sources, Index channels, Index length, Index rate,
                 Random& random) {
  const NoiseDraw draw = choose_noise(sources, channels, length, random);
  Noise noise;
  if (draw.file == nullptr) {
    noise.channels.resize(channels);
    for (Samples& channel : noise.channels)
      channel = coloured_noise(draw.colour, length, rate, random);
    return noise;
  }
  noise.origin = draw.file->clip.label();
  if (draw.file->speech) noise.origin += " minus " + draw.file->speech->label();
  for (const NoiseCut& cut : draw.cuts) {
    std::ranges::move(read_cut(*draw.file, cut, length), std::back_inserter(noise.channels));
  }
  return noise;
}

void mix_in(Channels& speech, const Channels& noise, double snr_db) {
  add_scaled(speech, noise, noise_gain(energy_of(speech), energy_of(noise), snr_db));
}

}  // namespace tutti::data
