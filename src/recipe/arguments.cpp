// The part of Table that fills in the arguments of a table which is used several times.
#include <fmt/format.h>

#include "recipe/node.h"
#include "recipe/table.h"

namespace tutti::recipe {

Table Table::with_arguments(const Table& call, Index item) const {
  const auto copy = std::make_shared<Node>(*node_);
  call.substitute_into(*copy, item);
  return Table(copy, name_);
}

void Table::substitute_into(Node& node, Index item) const {
  if (auto* members = std::get_if<Members>(&node.value)) {
    for (auto& member : *members) substitute_into(member.second, item);
  } else if (auto* items = std::get_if<Array>(&node.value)) {
    for (Node& each : *items) substitute_into(each, item);
  }
  const auto* text = std::get_if<std::string>(&node.value);
  if (text == nullptr || !text->starts_with('$')) return;
  const std::string name = text->substr(1);
  if (has("each") && table("each").holds_list(name)) {
    node = std::get<Array>(table("each").find(name)->value).at(item);
  } else {
    if (!has(name)) missing(name, fmt::format(", which {} uses", node.origin.place));
    node = *find(name);
  }
}

void Table::keep_defaults_of(const Table& copy) const {
  // Another use may have another type, with other keys.
  if (toml_of("type") != copy.toml_of("type")) return;
  for (const std::string& key : copy.keys()) {
    if (has(key) || !copy.find(key)->is_default) continue;
    std::get<Members>(node_->value).emplace(key, *copy.find(key));
  }
}

}  // namespace tutti::recipe
