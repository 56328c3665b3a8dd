// A WAV file in memory, for pages and event files to carry.
#pragma once

#include "data/audio_file.h"

namespace tutti {

/// With 16 bits, which every browser plays. Samples beyond ±1 clip, and a NaN is silence.
std::string wav_bytes(const Audio& audio);

}  // namespace tutti
