// The index of a recipe's audio: which files there are and how long, but none of their samples.
#pragma once

#include "data/data_options.h"
#include "data/noise.h"

namespace tutti {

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
  /// Empty for recorded pairs.
  std::vector<NoiseSource> noise;
  Spread snr_db;
  ChannelLayout channels;
  /// For each step of `augment`.
  std::vector<std::vector<Clip>> responses;

  double seconds() const;
};

struct Corpus : Remarks {
  Split train;
  Split valid;
  Split test;
};

enum class Scrutiny { Headers, AllSamples };

/// Its clips share one cache.
Corpus index_corpus(const DataOptions& options, Scrutiny scrutiny);

/// Throws an InputError that lists the first few, if there are any.
void refuse_problems(const std::vector<std::string>& problems);

}  // namespace tutti
