// Cleans one recording as it arrives, with all its channels.
#pragma once

#include "data/audio/level_meter.h"
#include "data/audio/resample.h"
#include "data/audio/track.h"
#include "infer/chunker.h"
#include "infer/upper_band.h"

namespace tutti::infer {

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

/// Fills in the model's default chunk. Throws an InputError with the reason if the options are live
/// and the model, from that `file`, cannot stream.
CleaningOptions fitted_to(const Enhancer& enhancer, CleaningOptions options,
                          const weights::SafetensorsReader& file);

/// Whether a recording needs a first pass, for its level.
bool reads_twice(const Enhancer& enhancer, const CleaningOptions& options);

/// The `wanted` rate unless that is 0. Otherwise the input's, or the model's if it extends the
/// bandwidth beyond that.
Index output_rate(const Enhancer& enhancer, Index input_rate, Index wanted);

class Cleaner {
 public:
  /// The channels must suit the model's layout. `input` is opened only for a first pass. An
  /// `out_rate` of 0 is the input's.
  Cleaner(Enhancer& enhancer, const CleaningOptions& options, const data::Track& input,
          Index out_rate = 0);

  /// Gives what is ready, aligned with the input. The sizes of the pieces do not change the result.
  data::Channels push(const data::Channels& input);
  /// The rest, so that the output lasts as long as the input.
  data::Channels finish();

  /// When live: the most seconds by which the output trails the input.
  double latency() const;

 private:
  /// A change of rate for each channel that the model sees.
  class Resamplers {
   public:
    Resamplers(Index channels, Index from, Index to, bool live);
    data::Channels push(data::Channels frames);
    data::Channels finish(Index length);
    double latency() const { return each_.front().latency(); }

   private:
    std::vector<data::Resampler> each_;
  };

  /// Brings an example to the level that the model knows, and takes away its offset.
  struct Correction {
    Correction() = default;
    Correction(const data::LevelMeter& meter, const Enhancer& enhancer);
    data::Channels applied(data::Channels frames) const;

    data::Samples offsets;
    float gain = 1;
  };

  data::Channels model_channels(const data::Channels& input) const;
  std::vector<data::LevelMeter> measure(const data::Track& input) const;
  data::Channels run_model(const data::Channels& frames, bool last);
  void add_upper_bands(data::Channels& cleaned, const data::Channels& input);
  data::Channels output_of(const data::Channels& more);

  data::ChannelLayout layout_;
  Index rate_;
  Index model_rate_;
  Index out_rate_;
  /// Of the examples, side by side.
  Index width_;
  float dry_mix_;
  Resamplers to_model_;
  Resamplers from_model_;
  /// For an input with more bandwidth than the model: its way back without the model, and what has
  /// come that way so far.
  std::vector<UpperBand> upper_bands_;
  Resamplers round_trip_;
  data::Channels lower_;
  std::vector<Correction> corrections_;
  std::vector<Chunker> examples_;
  Index length_ = 0;
  /// At the output's rate: the input, and what the model made of it. Each may wait for the other.
  Resamplers to_output_;
  data::Channels dry_;
  data::Channels wet_;
};

/// Throws an Error that names the `input` if a sample is not finite.
void check_cleaned(const data::Channels& output, const std::string& input);

}  // namespace tutti::infer
