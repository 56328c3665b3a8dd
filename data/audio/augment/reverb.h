// Puts the speech of an example into a room, by a measured or a simulated impulse response.
#pragma once

#include "data/audio/augment/audio_augmentation.h"

namespace tutti::data {

std::unique_ptr<AudioAugmentation> make_reverb(const recipe::Table& table, Index rate);
std::unique_ptr<AudioAugmentation> make_room(const recipe::Table& table, Index rate);

/// Throws an InputError if it is too long for a response, or silent.
void check_response(const Clip& clip);

}  // namespace tutti::data
