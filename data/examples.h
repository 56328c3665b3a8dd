// Turns a split into examples. Each is a pure function of its number, the seed and the epoch, so it
// is the same whichever thread or replica loads it. Each channel of a file counts on its own.
#pragma once

#include "data/corpus.h"

namespace tutti {

/// The two signals are equally long.
struct Example {
  Samples noisy;
  Samples clean;
  /// Its files, for messages.
  std::string origin;
};

/// Training crops. A file of n samples gives ceil(n / segment) of them in an epoch, each at a
/// random offset. A file shorter than the segment is given whole.
class Segments {
 public:
  Segments(Split split, Index segment, std::uint64_t seed);

  Index size() const { return ends_.back(); }
  Example load(Index epoch, Index number) const;

 private:
  Split split_;
  Index segment_;
  std::uint64_t seed_;
  /// After a leading zero, the running count of segments to the end of each recording.
  std::vector<Index> ends_{0};
};

/// Validation examples. Their noise depends on the file's name alone, so that epochs and runs with
/// different seeds can be compared.
class WholeFiles {
 public:
  explicit WholeFiles(Split split);

  Index size() const { return ends_.back(); }
  Example load(Index number) const;
  Index rate() const { return split_.recordings.at(0).clean.rate(); }
  /// Of the noisy file, or of the clean one if noise is mixed in.
  std::string path(Index number) const;

 private:
  Split split_;
  std::vector<Index> ends_{0};
};

}  // namespace tutti
