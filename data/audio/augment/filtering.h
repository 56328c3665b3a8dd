// Changes to the spectrum of an example.
#pragma once

#include "data/audio/augment/audio_augmentation.h"

namespace tutti::data {

std::unique_ptr<AudioAugmentation> make_band_mask(const recipe::Table& table, Index rate);
std::unique_ptr<AudioAugmentation> make_lowpass(const recipe::Table& table, Index rate);
std::unique_ptr<AudioAugmentation> make_equalizer(const recipe::Table& table, Index rate);

}  // namespace tutti::data
