// Loads a recipe: its file, those it extends, and the changes from the command line.
#pragma once

#include <string>
#include <vector>

#include "recipe/table.h"

namespace tutti::recipe {

struct Overrides {
  /// KEY=VALUE, applied in order, after `unset`.
  std::vector<std::string> set;
  std::vector<std::string> unset;

  /// Refuses a change that `command` would ignore. The longest entry of the two lists that a key
  /// lies within decides; "" holds every key.
  void check_used(std::string_view command, const std::vector<std::string>& used,
                  const std::vector<std::string>& unused) const;
};

Table load_recipe(const Path& file, const Overrides& overrides = {});

/// For a recipe without a file. `name` stands in messages; paths start from the working folder.
Table parse_recipe(std::string_view text, const std::string& name, const Overrides& overrides = {});

}  // namespace tutti::recipe
