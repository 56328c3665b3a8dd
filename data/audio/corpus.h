// The index of a recipe's audio: which files there are and how long, but none of their samples.
#pragma once

#include "data/audio/data_options.h"
#include "data/audio/mixing/noise.h"

namespace tutti::data {

struct Recording {
  /// Relative, without extension.
  std::string name;
  Clip clean;
  std::optional<Clip> noisy;
  /// How often an epoch passes over it.
  double weight = 1;
};

struct Split {
  std::vector<Recording> recordings;
  /// Empty for recorded pairs, and for speech that is only degraded.
  std::vector<NoiseSource> noise;
  Spread snr_db;
  ChannelLayout channels;
  std::vector<AugmentStep> augment;
  /// For each step of that.
  std::vector<std::vector<Clip>> responses;

  double seconds() const;
  /// About what a cache without a bound would hold of it after so many `examples`.
  Index decoded_bytes(Index examples) const;
};

struct Corpus : Diagnostics {
  Split train;
  Split valid;
  Split test;
  std::shared_ptr<AudioCache> cache;
};

/// `Close` adds the warnings that the index alone cannot give.
enum class Scrutiny { Usual, Close };

/// Decodes each file that `index` does not know. Its clips share one cache.
Corpus index_corpus(const DataOptions& options, FileIndex& index,
                    Scrutiny scrutiny = Scrutiny::Usual);

}  // namespace tutti::data
