// A recipe as a tree, in which every value remembers where it was written.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/files.h"

namespace tutti::recipe {

struct Origin {
  /// "recipe.toml:21" or "--set train.steps=5".
  std::string place;
  /// What relative paths start from.
  Path folder;
  /// What followed the = of --set, for a key that wants text such as 2024.
  std::optional<std::string> typed;
};

struct Node;
using Array = std::vector<Node>;
using Members = std::map<std::string, Node, std::less<>>;

struct Node {
  std::variant<Members, Array, bool, Index, double, std::string> value;
  Origin origin;
  /// Of a table, the keys that have been asked for, in order.
  std::vector<std::string> known;
  /// The recipe did not give this value.
  bool is_default = false;
};

/// Throws an InputError for bad TOML. With `numbered`, places in `origin` get a line number.
Node parse_toml(std::string_view text, const Origin& origin, bool numbered);

/// After `type`, keys come in the order in which they were asked for; those never asked for are
/// left out. The text follows the header of the table `name`.
std::string to_toml(const Node& table, const std::string& name = "");

/// A value as it would follow an equals sign.
std::string to_inline_toml(const Node& node);

}  // namespace tutti::recipe
