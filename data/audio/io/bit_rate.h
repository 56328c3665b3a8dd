// Keeps a lossy file's bit rate when its sound is written again.
#pragma once

#include <optional>

#include "data/audio/io/audio_file.h"
#include "data/audio/io/sound_file.h"

namespace tutti::data {

struct BitRate {
  /// In a second, over all channels.
  Index bits = 0;
  bool constant = false;
};

/// Empty for a lossless file. `info` has its rate and length.
std::optional<BitRate> bit_rate_of(const Path& path, const AudioInfo& info);
BitRate mpeg_bit_rate(const Path& path);

/// Before the first sample, and as near as the codec of `info` allows. A lossless one ignores it.
void set_bit_rate(SNDFILE* file, const AudioInfo& info, BitRate rate);

}  // namespace tutti::data
