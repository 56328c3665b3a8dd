#include "recipe/table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "core/error.h"
#include "recipe/defaults.h"
#include "recipe/node.h"
#include "recipe/spelling.h"
#include "recipe/values.h"

namespace tutti::recipe {

namespace {

template <class T>
std::optional<Node> node_of(std::optional<T> value) {
  return value ? std::optional(Node{std::move(*value)}) : std::nullopt;
}

template <class T>
Node node_of(const std::vector<T>& values) {
  Array items;
  for (const T& value : values) items.push_back({value});
  return {std::move(items)};
}

std::span<Node> items_of(Node* node) {
  if (node == nullptr) return {};
  auto* items = std::get_if<Array>(&node->value);
  return items != nullptr ? std::span(*items) : std::span(node, 1);
}

std::string path_of(Node& item, std::string_view key, std::string_view verbatim) {
  std::string written = as_text(item, key);
  if (!verbatim.empty() && written.starts_with(verbatim)) return written;
  return as_path(item, key);
}

}  // namespace

Table::Table(std::shared_ptr<Node> node, std::string name)
    : node_(std::move(node)), name_(std::move(name)) {}

Node* Table::find(std::string_view key) const {
  if (std::ranges::count(node_->known, key) == 0) node_->known.emplace_back(key);
  auto& members = std::get<Members>(node_->value);
  const auto member = members.find(key);
  return member != members.end() ? &member->second : nullptr;
}

Node& Table::find_or_add(std::string_view key, std::optional<Node> fallback) const {
  if (Node* node = find(key)) return *node;
  if (!fallback) missing(key);
  fallback->origin = {node_->origin.place, node_->origin.folder};
  fallback->is_default = !std::holds_alternative<Members>(fallback->value);
  return std::get<Members>(node_->value).emplace(key, std::move(*fallback)).first->second;
}

bool Table::has(std::string_view key) const { return find(key) != nullptr; }

std::string Table::toml_of(std::string_view key) const {
  return to_inline_toml(find_or_add(key, std::nullopt));
}

bool Table::holds_table(std::string_view key) const {
  return has(key) && std::holds_alternative<Members>(find(key)->value);
}

bool Table::holds_text(std::string_view key) const {
  return has(key) && std::holds_alternative<std::string>(find(key)->value);
}

bool Table::holds_list(std::string_view key) const {
  return has(key) && std::holds_alternative<Array>(find(key)->value);
}

std::vector<std::string> Table::keys() const {
  std::vector<std::string> keys;
  for (const auto& member : std::get<Members>(node_->value)) keys.push_back(member.first);
  return keys;
}

Table Table::table(std::string_view key) const {
  Node& node = find_or_add(key, Node{});
  if (!holds_table(key)) refuse(node, dotted(key), "a table");
  return Table({node_, &node}, dotted(key));
}

std::vector<Table> Table::tables(std::string_view key) const {
  if (holds_table(key)) return {table(key)};
  std::vector<Table> items;
  for (Node& item : items_of(find(key))) {
    const std::string name = fmt::format("{}[{}]", dotted(key), items.size());
    if (!std::holds_alternative<Members>(item.value)) refuse(item, name, "a table");
    items.emplace_back(std::shared_ptr<Node>(node_, &item), name);
  }
  return items;
}

bool Table::flag(std::string_view key, bool fallback) const {
  const Node& node = find_or_add(key, Node{fallback});
  if (!std::holds_alternative<bool>(node.value)) refuse(node, dotted(key), "true or false");
  return std::get<bool>(node.value);
}

Index Table::integer(std::string_view key, std::optional<Index> fallback, Bounds bounds) const {
  return as_integer(find_or_add(key, node_of(fallback)), dotted(key), bounds);
}

double Table::number(std::string_view key, std::optional<double> fallback, Bounds bounds) const {
  return as_number(find_or_add(key, node_of(fallback)), dotted(key), bounds);
}

std::string Table::text(std::string_view key, std::optional<std::string> fallback) const {
  return as_text(find_or_add(key, node_of(std::move(fallback))), dotted(key));
}

std::string Table::choice(std::string_view key, std::optional<std::string> fallback,
                          const std::vector<std::string_view>& choices) const {
  std::string chosen = text(key, std::move(fallback));
  if (std::ranges::count(choices, chosen) == 0) {
    fail(key, fmt::format(R"(must be "{}", not "{}")", fmt::join(choices, R"(" or ")"), chosen));
  }
  return chosen;
}

Path Table::path(std::string_view key, std::string_view verbatim) const {
  return path_of(find_or_add(key, kRequired), dotted(key), verbatim);
}

std::vector<Index> Table::integers(std::string_view key, const std::vector<Index>& fallback,
                                   Bounds bounds) const {
  // Each becomes a layer, a level or a resolution.
  constexpr std::size_t kMaxIntegers = 256;
  if (items_of(find(key)).size() > kMaxIntegers) {
    fail(key, fmt::format("has more than the limit of {} values", kMaxIntegers));
  }
  std::vector<Index> values;
  for (Node& item : items_of(&find_or_add(key, node_of(fallback)))) {
    values.push_back(as_integer(item, dotted(key), bounds));
  }
  return values;
}

std::vector<double> Table::numbers(std::string_view key, const std::vector<double>& fallback,
                                   Bounds bounds) const {
  std::vector<double> values;
  for (Node& item : items_of(&find_or_add(key, node_of(fallback)))) {
    values.push_back(as_number(item, dotted(key), bounds));
  }
  return values;
}

std::vector<std::string> Table::texts(std::string_view key) const {
  std::vector<std::string> values;
  for (Node& item : items_of(find(key))) values.push_back(as_text(item, dotted(key)));
  return values;
}

std::vector<Index> Table::named_integers(std::string_view key, std::optional<std::string> fallback,
                                         std::span<const Named> names, Bounds bounds) const {
  std::vector<Index> values;
  for (Node& item : items_of(&find_or_add(key, node_of(std::move(fallback))))) {
    const auto* text = std::get_if<std::string>(&item.value);
    const auto named =
        text != nullptr ? std::ranges::find(names, *text, &Named::name) : names.end();
    if (text != nullptr && named == names.end()) {
      std::string wanted = "a number";
      for (const Named& each : names) wanted += fmt::format(R"( or "{}")", each.name);
      refuse(item, dotted(key), wanted);
    }
    values.push_back(text != nullptr ? named->value : as_integer(item, dotted(key), bounds));
  }
  return values;
}

Index Table::length_of(const std::string& key) const {
  const auto* items = std::get_if<Array>(&std::get<Members>(node_->value).at(key).value);
  return items != nullptr ? std::ssize(*items) : 0;
}

std::vector<std::string> Table::paths(std::string_view key, std::string_view verbatim) const {
  std::vector<std::string> values;
  for (Node& item : items_of(find(key))) values.push_back(path_of(item, dotted(key), verbatim));
  return values;
}

std::vector<std::variant<std::string, Table>> Table::paths_or_tables(
    std::string_view key, std::string_view verbatim) const {
  if (holds_table(key)) return {table(key)};
  std::vector<std::variant<std::string, Table>> values;
  for (Node& item : items_of(find(key))) {
    if (std::holds_alternative<Members>(item.value)) {
      values.emplace_back(Table({node_, &item}, fmt::format("{}[{}]", dotted(key), values.size())));
    } else {
      values.emplace_back(path_of(item, dotted(key), verbatim));
    }
  }
  return values;
}

void Table::finish() const {
  for (const std::string& key : keys()) {
    if (std::ranges::count(node_->known, key) == 0) unknown(key);
  }
}

void Table::unknown(const std::string& key) const {
  const std::string& place = std::get<Members>(node_->value).at(key).origin.place;
  const auto meant = nearest(key, node_->known);
  throw InputError(R"({}: {} has no key "{}"; {})", place, title(), key,
                   meant ? fmt::format(R"(did you mean "{}"?)", *meant)
                         : fmt::format("its keys are {}", fmt::join(node_->known, ", ")));
}

void Table::missing(std::string_view key, std::string_view advice) const {
  for (const std::string& other : keys()) {
    const bool stray = std::ranges::count(node_->known, other) == 0;
    if (stray && nearest(other, {std::string(key)})) unknown(other);
  }
  fail(fmt::format(R"(needs the key "{}"{})", key, advice));
}

std::string Table::where(std::string_view key) const {
  const Node* node = find(key);
  return fmt::format("{}: {}", (node != nullptr ? *node : *node_).origin.place, dotted(key));
}

void Table::fail(std::string_view key, std::string_view problem) const {
  throw InputError("{} {}", where(key), problem);
}

void Table::fail(std::string_view problem) const {
  throw InputError("{}: {} {}", node_->origin.place, title(), problem);
}

std::string Table::to_toml(const std::vector<std::string>& without) const {
  Node copy = *node_;
  for (const std::string& key : without) std::erase(copy.known, key);
  return recipe::to_toml(copy, name_);
}

void Table::fill_from(const Table& other) const {
  auto& members = std::get<Members>(node_->value);
  if (members.contains("type") && other.has("type") && toml_of("type") != other.toml_of("type"))
    return;
  for (const auto& [key, node] : std::get<Members>(other.node_->value)) {
    const auto [member, added] = members.emplace(key, node);
    if (added) member->second.is_default = true;
  }
}

std::vector<std::string> Table::take_defaults_from(const Table& recorded,
                                                   const std::vector<std::string>& ignored) const {
  return take_defaults(*node_, *recorded.node_, ignored);
}

std::string Table::dotted(std::string_view key) const {
  return name_.empty() ? std::string(key) : fmt::format("{}.{}", name_, key);
}

std::string Table::title() const { return name_.empty() ? "the recipe" : "[" + name_ + "]"; }

}  // namespace tutti::recipe
