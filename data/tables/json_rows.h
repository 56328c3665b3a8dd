// Reads JSON as a table: each object is a row, and its keys are that row's header.
#pragma once

#include "data/tables/path_table.h"

namespace tutti::data {

/// The cell of a list or an object within a row. That of `null` is empty.
constexpr std::string_view kNestedCell = "{...}";

/// `text` has an object on each line, a list of objects, or an object of objects, whose keys then
/// give a first column "id". An InputError of `take` gets the file and the row.
void read_json_rows(std::string_view text, const Path& file,
                    const std::function<void(const Cells& header, const Cells& row)>& take);

}  // namespace tutti::data
