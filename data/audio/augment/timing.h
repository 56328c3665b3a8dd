// Changes that move speech or noise in time, or from one example to another.
#pragma once

#include "data/audio/augment/audio_augmentation.h"

namespace tutti::data {

std::unique_ptr<AudioAugmentation> make_remix(const recipe::Table& table, Index rate);
std::unique_ptr<AudioAugmentation> make_shift(const recipe::Table& table, Index rate);
std::unique_ptr<AudioAugmentation> make_speed(const recipe::Table& table, Index rate);

}  // namespace tutti::data
