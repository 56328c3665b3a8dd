// Where a command that turns files into files puts each result.
#pragma once

#include "core/ownership.h"
#include "data/corpus/listing.h"

namespace tutti::convert {

struct Conversion {
  Path input;
  Destination output;
};

using Lister = std::vector<data::ListedFile> (*)(const Path&);

/// `out` is a folder that mirrors the inputs, if it ends in /, is one already, or an input is one.
/// Names in it get `extension`, unless that is empty. Throws an InputError if an output would fall
/// on an input, on another output or on a file that `outputs` may not replace.
std::vector<Conversion> plan_outputs(const std::vector<std::string>& inputs, Lister list,
                                     const std::string& out, Outputs outputs,
                                     const std::string& extension = "");

}  // namespace tutti::convert
