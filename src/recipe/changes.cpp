#include "recipe/changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

#include "recipe/node.h"

namespace tutti::recipe {
namespace {

using Settings = std::map<std::string, std::string>;

/// Resolving makes every path absolute.
bool is_path(const Node& node) {
  const auto* text = std::get_if<std::string>(&node.value);
  return text != nullptr && text->starts_with('/');
}

bool is_table(const Node& node) { return std::holds_alternative<Members>(node.value); }

void flatten(const Node& node, const std::string& key, Settings& settings) {
  if (is_table(node)) {
    for (const auto& [name, member] : std::get<Members>(node.value)) {
      flatten(member, key.empty() ? name : fmt::format("{}.{}", key, name), settings);
    }
    return;
  }
  // A single value is the same as a list of one.
  const auto* list = std::get_if<Array>(&node.value);
  Array items = list != nullptr ? *list : Array{node};
  if (std::ranges::any_of(items, is_table)) {
    for (std::size_t i = 0; i < items.size(); ++i) {
      flatten(items[i], fmt::format("{}[{}]", key, i + 1), settings);
    }
    return;
  }
  std::erase_if(items, is_path);
  if (!items.empty()) settings[key] = to_inline_toml(items.size() == 1 ? items[0] : Node{items});
}

}  // namespace

Settings settings_of(const std::string& resolved_recipe) {
  Settings settings;
  flatten(parse_toml(resolved_recipe, {"a resolved recipe"}, false), "", settings);
  return settings;
}

std::vector<std::string> changes_between(const std::string& before, const std::string& after,
                                         const std::vector<std::string>& ignored) {
  const Settings old_settings = settings_of(before);
  const Settings new_settings = settings_of(after);
  std::set<std::string> keys;
  for (const Settings* settings : {&old_settings, &new_settings}) {
    for (const auto& setting : *settings) keys.insert(setting.first);
  }
  std::vector<std::string> changes;
  for (const std::string& key : keys) {
    const auto covers = [&](const std::string& other) {
      return (key + ".").starts_with(other + ".");
    };
    const auto value = [&](const Settings& all) {
      return all.contains(key) ? all.at(key) : "unset";
    };
    if (std::ranges::any_of(ignored, covers) || value(old_settings) == value(new_settings))
      continue;
    changes.push_back(
        fmt::format("{} was {} and is now {}", key, value(old_settings), value(new_settings)));
  }
  return changes;
}

std::vector<std::string> paths_in(const std::string& toml) {
  std::set<std::string> paths;
  const std::function<void(const Node&)> visit = [&](const Node& node) {
    if (const auto* text = std::get_if<std::string>(&node.value)) {
      if (text->starts_with('/')) paths.insert(*text);
    } else if (const auto* items = std::get_if<Array>(&node.value)) {
      for (const Node& item : *items) visit(item);
    } else if (const auto* members = std::get_if<Members>(&node.value)) {
      for (const auto& member : *members) visit(member.second);
    }
  };
  visit(parse_toml(toml, {"the recipe's data"}, false));
  return {paths.begin(), paths.end()};
}

}  // namespace tutti::recipe
