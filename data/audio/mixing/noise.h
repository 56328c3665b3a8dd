// The noise that is mixed into clean speech: recordings, or a colour made on the spot.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "core/random.h"
#include "data/audio/clip.h"

namespace tutti::data {

enum class Colour { White, Pink, Brown };

/// From "builtin:pink". Throws an InputError for another name.
Colour colour_named(std::string_view name);

/// Above 20 Hz, pink falls by 3 dB an octave and brown by 6. The level is arbitrary.
Samples coloured_noise(Colour colour, Index length, Index rate, Random& random);

/// A recording of noise; or, with `speech`, the noisy side of a pair, from which that is taken.
struct NoiseFile {
  /// Relative, without extension.
  std::string name;
  Clip clip;
  std::optional<Clip> speech;
};

/// One entry of a recipe's `noise`.
struct NoiseSource {
  std::variant<Colour, std::vector<NoiseFile>> sound;
  double weight = 1;
};

struct Noise {
  Channels channels;
  /// Its files, if it has any.
  std::string origin;
};

/// Picks a source by weight, then a file, channel and offset, each evenly. A short file is looped.
/// Unless the file has just as many `channels`, each gets a channel and an offset of its own.
Noise draw_noise(std::span<const NoiseSource> sources, Index channels, Index length, Index rate,
                 Random& random);

/// Adds `noise` at `snr_db` below the power of `speech`. If either is silent, nothing is added.
void mix_in(Channels& speech, const Channels& noise, double snr_db);

}  // namespace tutti::data
