// Where `evaluate --save-audio` puts the enhanced files.
#pragma once

#include "core/ownership.h"
#include "data/audio/whole_tracks.h"
#include "recipe/table.h"

namespace tutti::evaluate {

/// One for each file. Throws an InputError if one would fall on another, on any audio that `data`
/// names, or on a file that `outputs` may not replace.
std::vector<Destination> plan_saved_audio(const Path& folder, const data::WholeTracks& tracks,
                                          const recipe::Table& data, Outputs outputs);

}  // namespace tutti::evaluate
