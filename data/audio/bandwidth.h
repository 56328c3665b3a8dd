// Finds a recipe whose rate is higher than its recordings need.
#pragma once

#include "data/audio/corpus.h"

namespace tutti::data {

/// Warns if all of training's speech has a lower rate than the recipe, or was upsampled from one.
/// It reads a part of each file, until one fills the band.
void review_bandwidth(Corpus& corpus);

}  // namespace tutti::data
