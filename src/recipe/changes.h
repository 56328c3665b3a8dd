// What differs between two resolved recipes.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace tutti::recipe {

/// Each value as TOML, by its dotted key. Paths are left out: what they lead to is what counts.
std::map<std::string, std::string> settings_of(const std::string& resolved_recipe);

/// Such as "optimizer.lr was 0.001 and is now 0.01". An `ignored` table takes its keys with it.
std::vector<std::string> changes_between(const std::string& before, const std::string& after,
                                         const std::vector<std::string>& ignored);

/// Of a table that has been read, which makes every path in it absolute. Each is there once.
std::vector<std::string> paths_in(const std::string& toml);

}  // namespace tutti::recipe
