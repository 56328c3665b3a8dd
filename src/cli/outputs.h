// Where a command that turns files into files puts each result.
#pragma once

#include "data/listing.h"

namespace tutti {

struct Conversion {
  Path input;
  Path output;
};

using Lister = std::vector<ListedFile> (*)(const Path&);

/// `out` is a folder that mirrors the inputs, if it ends in /, is one already, or an input is one.
/// Names in it get `extension`, unless that is empty. Throws an InputError if an output would fall
/// on an input or on another output.
std::vector<Conversion> plan_outputs(const std::vector<std::string>& inputs, Lister list,
                                     const std::string& out, const std::string& extension = "");

}  // namespace tutti
