#include "recipe/defaults.h"

#include <fmt/format.h>

#include <algorithm>

namespace tutti::recipe {
namespace {

struct Taker {
  const std::vector<std::string>& ignored;
  std::vector<std::string> taken;

  void take(Node& node, const Node& recorded, const std::string& key) {
    if (std::ranges::count(ignored, key) > 0) return;
    if (node.is_default) {
      if (to_inline_toml(node) == to_inline_toml(recorded)) return;
      taken.push_back(fmt::format("{} = {}", key, to_inline_toml(recorded)));
      node = recorded;
    } else if (std::holds_alternative<Members>(node.value)) {
      take_members(std::get<Members>(node.value), recorded, key.empty() ? key : key + ".");
    } else if (auto* items = std::get_if<Array>(&node.value)) {
      const auto* theirs = std::get_if<Array>(&recorded.value);
      for (std::size_t i = 0; theirs != nullptr && i < std::min(items->size(), theirs->size());
           ++i) {
        take((*items)[i], (*theirs)[i], fmt::format("{}[{}]", key, i + 1));
      }
    }
  }

  void take_members(Members& members, const Node& recorded, const std::string& prefix) {
    const auto* theirs = std::get_if<Members>(&recorded.value);
    if (theirs == nullptr) return;
    // The other keys were read for another type.
    if (members.contains("type") && theirs->contains("type") &&
        to_inline_toml(members.at("type")) != to_inline_toml(theirs->at("type"))) {
      return take(members.at("type"), theirs->at("type"), prefix + "type");
    }
    for (auto& [name, member] : members) {
      if (theirs->contains(name)) take(member, theirs->at(name), prefix + name);
    }
  }
};

/// Defaults may depend on the keys that have changed.
void forget_reading(Node& node) {
  node.known.clear();
  if (auto* members = std::get_if<Members>(&node.value)) {
    std::erase_if(*members, [](const auto& member) { return member.second.is_default; });
    for (auto& member : *members) forget_reading(member.second);
  } else if (auto* items = std::get_if<Array>(&node.value)) {
    for (Node& item : *items) forget_reading(item);
  }
}

}  // namespace

std::vector<std::string> take_defaults(Node& recipe, const Node& recorded,
                                       const std::vector<std::string>& ignored) {
  Taker taker{ignored};
  taker.take(recipe, recorded, "");
  if (!taker.taken.empty()) forget_reading(recipe);
  return taker.taken;
}

}  // namespace tutti::recipe
