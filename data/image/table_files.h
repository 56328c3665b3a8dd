// Finds the images that a table of labels means, which may name them by an id alone.
#pragma once

#include "data/corpus/diagnostics.h"
#include "data/corpus/sources.h"
#include "data/tables/label_table.h"

namespace tutti::data {

/// Looks each row up among `images`, with or without its folder and extension. Where those are not
/// given, and no row is a path, it looks below the table's folder. A row without a file is
/// rejected, and one with several is an InputError. The rows stay sorted by name.
void find_table_files(std::vector<LabelledFile>& rows, const Path& table, const Sources& images,
                      Diagnostics& diagnostics);

}  // namespace tutti::data
