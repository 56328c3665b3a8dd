// Changes to the level of an example, or of a part of it.
#pragma once

#include "data/audio/augment/audio_augmentation.h"

namespace tutti::data {

std::unique_ptr<AudioAugmentation> make_gain(const recipe::Table& table, Index rate);
std::unique_ptr<AudioAugmentation> make_mute(const recipe::Table& table, Index rate);
std::unique_ptr<AudioAugmentation> make_clipping(const recipe::Table& table, Index rate);

}  // namespace tutti::data
