// What libsndfile does not tell of a header. It takes a file that is cut short for a whole one, and
// reads neither integers of over 32 bits nor some files that were written to a pipe.
#pragma once

#include <optional>

#include "core/input_file.h"
#include "data/audio/io/wave_header.h"

namespace tutti::data {

/// Interleaved integers or floats.
struct PlainSamples {
  /// Bytes of the file.
  Range place;
  Index rate = 0;
  Index channels = 0;
  /// Bytes of a sample. Integers with fewer bits have them at the top.
  Index width = 0;
  bool floats = false;
  bool big_endian = false;
  /// libsndfile's code for it.
  int container = 0;
};

/// Throws an InputError if the file holds less than its header declares, or much more. Gives the
/// samples only where libsndfile would not find them.
std::optional<PlainSamples> examine_header(const InputFile& file);

/// `file` must outlive it.
ByteReader reader_of(const InputFile& file);

/// Of the ID3v2 tag that a file starts with, or 0.
Index id3_tag_bytes(const InputFile& file);

}  // namespace tutti::data
