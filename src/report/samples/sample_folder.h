// A gallery as files. Its index is removed first and written last, so that a kill never leaves an
// index over the files of two models.
#pragma once

#include "report/samples/gallery.h"

namespace tutti::report {

void write_samples(const Path& folder, const Gallery& gallery);

/// Gives nothing if the index or one of its files is missing or damaged.
std::optional<Gallery> read_samples(const Path& folder);

/// Only the files that `write_samples` writes.
void remove_samples(const Path& folder);

}  // namespace tutti::report
