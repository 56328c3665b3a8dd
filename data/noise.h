// The noise that is mixed into clean speech: recordings, or a colour made on the spot.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "core/random.h"
#include "data/clip.h"

namespace tutti {

constexpr std::string_view kBuiltinPrefix = "builtin:";

enum class Colour { White, Pink, Brown };

/// From "builtin:pink". Throws an InputError for another name.
Colour colour_named(std::string_view name);

/// Above 20 Hz, pink falls by 3 dB an octave and brown by 6. The level is arbitrary.
Samples coloured_noise(Colour colour, Index length, Index rate, Random& random);

/// One entry of a recipe's `noise`.
using NoiseSource = std::variant<Colour, std::vector<Clip>>;

/// Picks a source, then a file, channel and offset, each evenly. A short file is looped.
/// `file`, unless null, gets the path if there is one.
Samples draw_noise(std::span<const NoiseSource> sources, Index length, Index rate, Random& random,
                   std::string* file = nullptr);

/// Adds `noise` at `snr_db` below the power of `speech`. If either is silent, nothing is added.
void mix_in(std::span<float> speech, std::span<const float> noise, double snr_db);

}  // namespace tutti
