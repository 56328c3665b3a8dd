// Changes that add a further noise to the input.
#pragma once

#include "data/audio/augment/audio_augmentation.h"

namespace tutti::data {

std::unique_ptr<AudioAugmentation> make_second_noise(const recipe::Table& table, Index rate);
std::unique_ptr<AudioAugmentation> make_babble(const recipe::Table& table, Index rate);
std::unique_ptr<AudioAugmentation> make_hum(const recipe::Table& table, Index rate);
std::unique_ptr<AudioAugmentation> make_clicks(const recipe::Table& table, Index rate);

}  // namespace tutti::data
