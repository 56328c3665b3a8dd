// A recipe's [data] table, for waveforms.
#pragma once

#include "data/audio/augment/audio_augmentation.h"
#include "data/corpus/pairing.h"

namespace tutti::data {

/// One entry of `noise`.
struct NoiseOptions {
  /// Files of noise, or a builtin colour; with `speech`, the noisy side of recorded pairs.
  Sources sound;
  Sources speech;
  PairRule pairing;
  Selection selection;
  double weight = 1;
};

/// Pairs if `noisy` has entries; otherwise `clean` is mixed with `noise`, degraded, or both.
struct SplitOptions {
  Sources clean;
  /// One for each entry of `clean`.
  std::vector<double> weights;
  Sources noisy;
  PairRule pairing;
  std::vector<NoiseOptions> noise;
  Spread snr_db;
  Selection selection;
  std::vector<AugmentStep> augment;
};

struct DataOptions {
  Index sample_rate = 0;
  /// In samples.
  Index segment = 0;
  ChannelLayout channels;
  /// In samples, if segments lie on a grid.
  std::optional<Index> stride;
  Index cache_bytes = 0;
  OnError on_error = OnError::Stop;
  bool check_pairs = true;
  /// Whether validation and testing get training's degradations.
  bool degrade_validation = true;
  /// Whether training does without the noise of pairs that [data.valid] or [data.test] has.
  bool hold_out_noise = true;
  std::optional<HoldOut> hold_out;
  SplitOptions train;
  std::optional<SplitOptions> valid;
  std::optional<SplitOptions> test;

  /// Of all splits: speech, noise and responses.
  std::vector<Source> sources() const;
};

Index read_cache_bytes(const recipe::Table& data);

/// Reads only the rate, the segment and the channels, and lets the other keys be.
DataOptions read_data_shape(const recipe::Table& data);

DataOptions read_data_options(const recipe::Table& data);

}  // namespace tutti::data
