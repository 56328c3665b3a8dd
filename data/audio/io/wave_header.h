// The header of a WAV, RF64 or W64, in a file or in a pipe.
#pragma once

#include "data/audio/io/chunks.h"
#include "data/audio/io/speakers.h"

namespace tutti::data {

struct WaveHeader {
  static constexpr Index kIntegers = 1;
  static constexpr Index kFloats = 3;
  static constexpr Index kExtensible = 0xFFFE;

  /// libsndfile's code for it.
  int container = 0;
  Chunking chunking{};
  /// As declared.
  Range data;
  /// The format's tag, such as kIntegers.
  Index coding = 0;
  Index rate = 0;
  Index channels = 0;
  /// Bytes of a sample, with any room that its bits leave.
  Index width = 0;
  /// libsndfile would not find these samples.
  bool unusual = false;
  /// Of an extensible header, and where it has them.
  Speakers speakers = 0;
  std::optional<Index> speakers_place;
};

/// Empty for another container, or without a format and data. If the format comes first, nothing is
/// read from the samples on.
std::optional<WaveHeader> parse_wave_header(const ByteReader& read);

}  // namespace tutti::data
