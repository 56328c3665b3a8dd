// Hands samples to a file that libsndfile writes. Integer formats clip rather than wrap.
#pragma once

#include "data/audio/io/audio_writer.h"
#include "data/audio/io/sound_file.h"

namespace tutti::data {

/// Writes all that `produce` gives, closes the file, and returns how many samples clipped.
Index encode_audio(SoundFile file, const AudioInfo& info, const std::string& name,
                   const AudioProducer& produce);

/// At least 1, which no codec exceeds.
Index sample_bytes(int format);

/// Whether the samples of so many frames are too many for a header's 32 bits.
bool exceeds_32_bits(const AudioInfo& info);

}  // namespace tutti::data
