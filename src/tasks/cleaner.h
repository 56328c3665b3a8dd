// Cleans one recording as it arrives, at its own rate and with all its channels.
#pragma once

#include "data/level_meter.h"
#include "data/resample.h"
#include "data/track.h"
#include "tasks/chunker.h"

namespace tutti {

struct CleaningOptions {
  /// Gives each sample as early as it can, and so knows nothing of the signal to come.
  bool live = false;
  /// Of one pass when live; 0 for the least.
  double block_seconds = 0;
  /// When not live.
  double chunk_seconds = 0;
  /// The input's share of the output.
  double dry_mix = 0;
};

/// Whether a recording needs a first pass, for its level.
bool reads_twice(const Enhancer& enhancer, const CleaningOptions& options);

class Cleaner {
 public:
  /// The channels must suit the model's layout. `input` is opened only for a first pass.
  Cleaner(Enhancer& enhancer, const CleaningOptions& options, const Track& input);

  /// Gives what is ready, aligned with the input. The sizes of the pieces do not change the result.
  Channels push(const Channels& input);
  /// The rest, so that as many frames came out as went in.
  Channels finish();

  /// When live: the most seconds by which the output trails the input.
  double latency() const;

 private:
  /// A change of rate for each channel that the model sees.
  class Resamplers {
   public:
    Resamplers(Index channels, Index from, Index to, bool live);
    Channels push(Channels frames);
    Channels finish(Index length);
    double latency() const { return each_.front().latency(); }

   private:
    std::vector<Resampler> each_;
  };

  /// Brings an example to the level that the model knows, and takes away its offset.
  struct Correction {
    Correction() = default;
    Correction(const LevelMeter& meter, const Enhancer& enhancer);
    Channels applied(Channels frames) const;

    Samples offsets;
    float gain = 1;
  };

  Channels model_channels(const Channels& input) const;
  std::vector<LevelMeter> measure(const Track& input) const;
  Channels run_model(const Channels& frames, bool last);
  Channels output_of(Channels cleaned);

  ChannelLayout layout_;
  Index rate_;
  Index model_rate_;
  /// Of the examples, side by side.
  Index width_;
  float dry_mix_;
  Resamplers to_model_;
  Resamplers from_model_;
  std::vector<Correction> corrections_;
  std::vector<Chunker> examples_;
  Index length_ = 0;
  /// The input that has yet to be mixed in.
  Channels dry_;
};

/// Throws an Error that names the `input` if a sample is not finite.
void check_cleaned(const Channels& output, const std::string& input);

}  // namespace tutti
