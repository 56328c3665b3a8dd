// Builds audio files for tests byte by byte, without the code that reads or writes them in tutti.
#pragma once

#include <optional>
#include <string>

#include "data/audio/io/audio_file.h"
#include "support/parts.h"

namespace tutti::test {

std::string little_endian(Index value, Index bytes);

struct WaveParts {
  /// Bytes of a sample, and how many of its bits the header names; by default all.
  Index width = 2;
  std::optional<Index> bits;
  Index channels = 1;
  bool floats = false;
  bool big_endian = false;
  bool extensible = false;
  bool rf64 = false;
  /// In place of the true size of the samples.
  std::optional<Index> declared;
  /// To stand before the samples, and after them.
  std::string chunks;
  std::string tail;
};

/// At 8 kHz. Integer samples must be multiples of 1/128, so that every width holds them.
std::string wave_bytes(const WaveParts& parts, const Samples& interleaved);

/// Mono, in 16 bits, with the size of its samples left open.
std::string piped_caf_bytes(const Samples& samples);

}  // namespace tutti::test
