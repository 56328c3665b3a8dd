#include "recipe/node.h"

#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "core/error.h"
#include "core/text.h"
#include "recipe/key_depth.h"

namespace tutti::recipe {
namespace {

Origin at_line(Origin origin, const toml::source_region& source, bool numbered) {
  if (numbered && source.begin.line > 0) origin.place += fmt::format(":{}", source.begin.line);
  return origin;
}

Node convert(const toml::node& from, const Origin& origin, bool numbered, int depth = 0) {
  Node node{.origin = at_line(origin, from.source(), numbered)};
  if (depth > kMaxNesting) {
    throw InputError("{}: tables and lists nest deeper than the limit of {}", node.origin.place,
                     kMaxNesting);
  }
  if (const toml::table* table = from.as_table()) {
    auto& members = std::get<Members>(node.value);
    for (const auto& [key, value] : *table) {
      members.emplace(key.str(), convert(value, origin, numbered, depth + 1));
    }
  } else if (const toml::array* array = from.as_array()) {
    auto& items = node.value.emplace<Array>();
    for (const toml::node& item : *array)
      items.push_back(convert(item, origin, numbered, depth + 1));
  } else if (from.is_boolean()) {
    node.value = from.as_boolean()->get();
  } else if (from.is_integer()) {
    node.value = Index{from.as_integer()->get()};
  } else if (from.is_floating_point()) {
    node.value = from.as_floating_point()->get();
  } else if (from.is_string()) {
    node.value = from.as_string()->get();
  } else {
    throw InputError("{}: no key takes a date or a time; put it in quotes", node.origin.place);
  }
  return node;
}

std::string in_quotes(const std::string& text) {
  std::ostringstream out;
  out << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return out.str();
}

std::string key_text(const std::string& key) {
  const auto bare = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  return !key.empty() && std::ranges::all_of(key, bare) ? key : in_quotes(key);
}

struct Inline {
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(Index value) const { return std::to_string(value); }
  std::string operator()(const std::string& value) const { return in_quotes(value); }

  // The shortest text that reads back exactly; TOML++ would print 17 digits.
  std::string operator()(double value) const {
    const std::string text = fmt::format("{}", value);
    return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
  }

  std::string operator()(const Array& items) const {
    std::vector<std::string> parts;
    for (const Node& item : items) parts.push_back(to_inline_toml(item));
    return fmt::format("[{}]", fmt::join(parts, ", "));
  }

  std::string operator()(const Members& members) const {
    std::vector<std::string> parts;
    for (const auto& [key, item] : members) {
      parts.push_back(key_text(key) + " = " + to_inline_toml(item));
    }
    return fmt::format("{{ {} }}", fmt::join(parts, ", "));
  }
};

std::string table_text(const Node& table, const std::string& name, bool nested) {
  const auto& members = std::get<Members>(table.value);
  std::string values;
  std::string tables;
  std::vector<std::string> keys = table.known;
  std::stable_partition(keys.begin(), keys.end(),
                        [](const std::string& key) { return key == "type"; });
  for (const std::string& key : keys) {
    const auto member = members.find(key);
    if (member == members.end()) continue;
    if (std::holds_alternative<Members>(member->second.value)) {
      tables += table_text(member->second, name + (name.empty() ? "" : ".") + key_text(key), true);
    } else {
      values += key_text(key) + " = " + to_inline_toml(member->second) + "\n";
    }
  }
  const bool needs_header = nested && (!values.empty() || tables.empty());
  return (needs_header ? "\n[" + name + "]\n" : "") + values + tables;
}

}  // namespace

Node parse_toml(std::string_view text, const Origin& origin, bool numbered) {
  check_plain_text(text, origin.place);
  check_key_depth(text, origin.place);
  try {
    Node root = convert(toml::parse(text), origin, numbered);
    root.origin = origin;
    return root;
  } catch (const toml::parse_error& error) {
    throw InputError("{}: {}", at_line(origin, error.source(), numbered).place,
                     error.description());
  }
}

std::string to_toml(const Node& table, const std::string& name) {
  return table_text(table, name, false);
}

std::string to_inline_toml(const Node& node) { return std::visit(Inline{}, node.value); }

}  // namespace tutti::recipe
