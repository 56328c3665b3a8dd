// What is drawn when noise is mixed in, apart from reading it.
#pragma once

#include "data/audio/mixing/noise.h"

namespace tutti::data {

/// Above 20 Hz, pink falls by 3 dB an octave and brown by 6. The level is arbitrary.
class ColouredNoise {
 public:
  ColouredNoise(Colour colour, Index rate, const Random& random);

  Samples next(Index count);
  /// As it is after all that has been drawn.
  const Random& random() const { return random_; }

 private:
  struct Section {
    double pole;
    double zero;
    double carried = 0;
  };

  Random random_;
  std::vector<Section> sections_;
  /// Samples are drawn in fours.
  Samples spare_;
};

/// Some channels of a file, from an offset on. They are looped if they are too short.
struct NoiseCut {
  Range channels;
  Index offset;
};

struct NoiseDraw {
  /// Null for a colour.
  const NoiseFile* file = nullptr;
  Colour colour = Colour::White;
  /// Of the file. Together they have the channels that were asked for.
  std::vector<NoiseCut> cuts;
};

/// Picks a source by weight, then a file, channel and offset, each evenly. Unless the file has just
/// as many `channels`, each gets a channel and an offset of its own.
NoiseDraw choose_noise(std::span<const NoiseSource> sources, Index channels, Index length,
                       Random& random);

/// The factor that puts the noise `snr_db` below the speech; 0 if either is silent.
double noise_gain(double speech_energy, double noise_energy, double snr_db);

}  // namespace tutti::data
