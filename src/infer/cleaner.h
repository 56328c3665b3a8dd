// Cleans one recording as it arrives, with all its channels.
#pragma once

#include "infer/chunker.h"
#include "infer/upper_band.h"
#include "sound/fir_resampler.h"
#include "sound/level_meter.h"
#include "sound/track.h"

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
  Cleaner(Enhancer& enhancer, const CleaningOptions& options, const Track& input,
          Index out_rate = 0);

  /// When live, before the first push: none of up to that many frames will allocate or lock.
  void prepare(Index frames);
  /// Once there has been input, the share glides to its new value.
  void set_dry_mix(double share);

  /// Gives what is ready, aligned with the input, until the next call. The sizes of the pieces do
  /// not change the result.
  const Channels& push(const Channels& input);
  /// The rest, so that the output lasts as long as the input.
  const Channels& finish();

  /// When live: the most seconds by which the output trails the input.
  double latency() const;

 private:
  /// Brings an example to the level that the model knows, and takes away its offset.
  struct Correction {
    Correction() = default;
    Correction(const LevelMeter& meter, const Enhancer& enhancer);
    void apply(Channels& frames) const;

    Samples offsets;
    float gain = 1;
  };

  const Channels& model_channels(const Channels& input);
  std::vector<LevelMeter> measure(const Track& input);
  /// Takes `noisy_` on to `wet_`.
  void run_model(bool last);
  const Channels& take_output();

  ChannelLayout layout_;
  Index rate_;
  Index model_rate_;
  Index out_rate_;
  /// Of the examples, side by side.
  Index width_;
  float dry_mix_;
  float wanted_dry_mix_;
  FirResampler to_model_;
  FirResampler from_model_;
  /// For an input with more bandwidth than the model: its way back without the model, and what has
  /// come that way so far.
  std::vector<UpperBand> upper_bands_;
  FirResampler round_trip_;
  Channels lower_;
  std::vector<Correction> corrections_;
  std::vector<Chunker> examples_;
  Index length_ = 0;
  /// At the output's rate: the input, and what the model made of it. Each may wait for the other.
  FirResampler to_output_;
  Channels dry_;
  Channels wet_;

  // Of one call, and kept for their memory: the mean of the channels; the model's input, one
  // example's part of that, and its output; and what the call gives.
  Channels mean_;
  Channels noisy_;
  Channels example_;
  Channels cleaned_;
  Channels output_;
};

/// Throws an Error that names the `input` if a sample is not finite.
void check_cleaned(const Channels& output, const std::string& input);

}  // namespace tutti::infer
