// Gives a recipe the values of an earlier run in place of today's defaults.
#pragma once

#include "recipe/node.h"

namespace tutti::recipe {

/// As Table::take_defaults_from. An `ignored` table takes its keys with it.
std::vector<std::string> take_defaults(Node& recipe, const Node& recorded,
                                       const std::vector<std::string>& ignored);

}  // namespace tutti::recipe
