// Turns a split into examples. Each is a pure function of its number, the seed and the epoch, so it
// is the same whichever thread or replica loads it.
#pragma once

#include "data/audio/corpus.h"

namespace tutti::data {

/// The two signals are equally long, and [time, channels].
struct Example {
  Samples noisy;
  Samples clean;
  /// Its files, for messages.
  std::string origin;
};

struct SegmentOptions {
  /// In samples.
  Index length;
  std::uint64_t seed;
  /// Puts the segments on a grid.
  std::optional<Index> stride;
  /// Of the global batch, across which `remix` shuffles.
  Index batch_size = 1;
};

/// Training crops. A file of n samples gives ceil(n / segment) of them in a pass, each at a random
/// offset; or as many as cover it on the grid. A file shorter than the segment is given whole.
class Segments {
 public:
  Segments(Split split, SegmentOptions options);

  Index size() const { return size_; }
  const Split& split() const { return split_; }
  Example load(Index epoch, Index number) const;

 private:
  /// The recordings of one weight.
  struct Pool {
    std::vector<Index> recordings;
    /// After a leading zero, the running count of segments to the end of each recording.
    std::vector<Index> ends{0};
    /// Its examples in an epoch.
    Range numbers;
  };

  Index crops_in(Index length) const;
  const Pool& pool_of(Index number) const;
  Mixture crop(Index epoch, Index number) const;
  Samples any_speech(Index length, Random& random) const;
  /// After the first `steps` augmentations.
  Mixture augmented(Index epoch, Index number, Index steps) const;

  Split split_;
  SegmentOptions options_;
  /// What is read for a segment: its length, and the augmentations' margins.
  Index window_;
  std::vector<Pool> pools_;
  Index size_ = 0;
};

/// Validation examples. Their noise and degradations depend on the file's name alone, so that
/// epochs and runs with different seeds can be compared.
class WholeFiles {
 public:
  explicit WholeFiles(Split split);

  Index size() const { return ends_.back(); }
  Example load(Index number) const;
  /// A stretch of all the examples of a file, which is decoded once.
  std::vector<Example> load(Index file, Range span) const;
  /// Their numbers.
  Range examples(Index file) const { return {ends_[file], ends_[file + 1] - ends_[file]}; }
  Index file_of(Index number) const;
  const Split& split() const { return split_; }
  Index rate() const { return split_.recordings.at(0).clean.rate(); }
  /// Of the noisy file, or of the clean one if noise is mixed in; with its segment.
  std::string path(Index number) const;
  /// Relative, without extension; with ".ch1", ".ch2" and so on if the file gives several examples.
  std::string name(Index number) const;

 private:
  Split split_;
  std::vector<Index> ends_{0};
};

}  // namespace tutti::data
