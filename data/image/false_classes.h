// Recognises labels that are not the classes that their owner means.
#pragma once

#include <optional>

#include "data/image/image_entries.h"

namespace tutti::data {

// Each gives the cause and the remedy, to follow the split's place in a message.

/// Folders such as train/ and test/, one level above the classes.
std::optional<std::string> splits_as_classes(const std::vector<ImageEntry>& entries);

/// Cells of a table such as "cat dog", where "cat" and "dog" are the classes.
std::optional<std::string> several_labels(const std::vector<ImageEntry>& entries);

}  // namespace tutti::data
