// Where `evaluate --save-audio` puts the enhanced files.
#pragma once

#include "data/whole_tracks.h"
#include "recipe/table.h"

namespace tutti {

/// One for each file. Throws an InputError if one would fall on another, or on any audio that
/// `data` names.
std::vector<Path> plan_saved_audio(const Path& folder, const WholeTracks& tracks,
                                   const Table& data);

}  // namespace tutti
