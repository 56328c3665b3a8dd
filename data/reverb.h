// Puts the speech of an example into a room, by a measured impulse response.
#pragma once

#include "data/audio_augmentation.h"

namespace tutti {

std::unique_ptr<AudioAugmentation> make_reverb(const Table& table, Index rate);

/// Throws an InputError if it is too long for a response, or silent.
void check_response(const Clip& clip);

}  // namespace tutti
