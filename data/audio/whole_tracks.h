// The examples of `WholeFiles`, a file at a time and at any length.
#pragma once

#include "data/audio/examples.h"
#include "data/audio/track.h"

namespace tutti::data {

/// Each has the channels of a file's examples, side by side.
struct ExampleTracks {
  Track noisy;
  Track clean;
};

class WholeTracks {
 public:
  explicit WholeTracks(WholeFiles files) : files_(std::move(files)) {}

  const Split& split() const { return files_.split(); }
  const WholeFiles& files() const { return files_; }
  Index size() const { return std::ssize(split().recordings); }
  /// Their numbers in `files()`.
  Range examples(Index file) const { return files_.examples(file); }

  /// A long file that is mixed with noise is read once here, to find the levels. One that is
  /// degraded gets other degradations in each piece.
  ExampleTracks open(Index file) const;

 private:
  ExampleTracks load(Index file, Range span) const;
  Track in_pieces(Index file, Track ExampleTracks::*side) const;
  Track example_channels(const Clip& clip) const;
  Track with_noise(const Track& clean, Index file) const;

  WholeFiles files_;
};

}  // namespace tutti::data
