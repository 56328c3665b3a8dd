// What one reading of a whole audio file finds.
#pragma once

#include "data/audio/io/audio_file.h"
#include "data/corpus/file_index.h"

namespace tutti::data {

struct FileLevels {
  /// Of the samples, so it is the same in any lossless container.
  std::uint64_t hash = 0;
  float peak = 0;
  /// The share of samples that lie on a flat top at the peak.
  float flat_share = 0;
};

struct AudioFacts {
  AudioInfo info;
  FileLevels levels;
};

/// Decodes it all, in bounded memory. Throws an InputError for a bad file.
FileIndex::Facts examine_audio(const Path& path);
AudioFacts audio_facts(const FileIndex::Facts& facts);

}  // namespace tutti::data
