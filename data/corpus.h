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
};

struct Split {
  std::vector<Recording> recordings;
  /// Empty for recorded pairs.
  std::vector<NoiseSource> noise;
  double min_snr_db = 0;
  double max_snr_db = 0;

  double seconds() const;
};

struct Corpus {
  Split train;
  Split valid;
  Split test;
  /// Whatever stands in the way of training. The files concerned are left out of the splits.
  std::vector<std::string> problems;
  /// What is legal but probably not meant.
  std::vector<std::string> warnings;
};

enum class Scrutiny { Headers, AllSamples };

Corpus index_corpus(const DataOptions& options, Scrutiny scrutiny);

/// Throws an InputError that lists the first few, if there are any.
void refuse_problems(const std::vector<std::string>& problems);

}  // namespace tutti
