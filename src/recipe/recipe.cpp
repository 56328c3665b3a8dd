#include "recipe/recipe.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/error.h"
#include "recipe/node.h"
#include "recipe/values.h"

namespace tutti::recipe {
namespace {

constexpr Index kMaxRecipeBytes = Index{1} << 20;
constexpr int kMaxExtendsDepth = 16;

Members* members_of(Node& node) { return std::get_if<Members>(&node.value); }

bool types_differ(const Members& a, const Members& b) {
  return a.contains("type") && b.contains("type") &&
         to_inline_toml(a.at("type")) != to_inline_toml(b.at("type"));
}

void merge(Node& base, Node change) {
  Members* kept = members_of(base);
  Members* changed = members_of(change);
  if (kept == nullptr || changed == nullptr || types_differ(*kept, *changed)) {
    base = std::move(change);
    return;
  }
  base.origin = change.origin;
  for (auto& [key, value] : *changed) merge((*kept)[key], std::move(value));
}

Node load_file(const Path& file, int depth) {
  const std::string text = read_file(file, kMaxRecipeBytes);
  const Path folder = std::filesystem::canonical(std::filesystem::absolute(file).parent_path());
  Node root = parse_toml(text, Origin{file.string(), folder}, true);
  auto extends = members_of(root)->extract("extends");
  if (extends.empty()) return root;

  const std::string place = extends.mapped().origin.place;
  if (depth == kMaxExtendsDepth) {
    throw InputError("{}: extends goes more than {} recipes deep; do they form a loop?", place,
                     kMaxExtendsDepth);
  }
  const Path base_file = as_path(extends.mapped(), "extends");
  if (!exists(base_file)) {
    throw InputError("{}: extends {}, which does not exist", place, base_file.string());
  }
  Node base = load_file(base_file, depth + 1);
  merge(base, std::move(root));
  return base;
}

/// The parts of a dotted key, by TOML's own rules for quoting.
std::vector<std::string> split_key(const std::string& key, const Origin& origin) {
  Node root = parse_toml(key + " = 0", origin, false);
  std::vector<std::string> parts;
  for (Members* level = members_of(root); level != nullptr;
       level = members_of(level->begin()->second)) {
    if (level->size() != 1) throw InputError("{}: that is not a key", origin.place);
    parts.push_back(level->begin()->first);
  }
  return parts;
}

Node parse_value(const std::string& text, const Origin& origin) {
  try {
    Node root = parse_toml("value = " + text, origin, false);
    Node value = std::move(members_of(root)->at("value"));
    value.origin.typed = text;
    return value;
  } catch (const InputError&) {
    // A broken array or table is a mistake; anything else is a bare string.
    if (text.starts_with('[') || text.starts_with('{')) throw;
    return {text, origin};
  }
}

void set(Node& root, const std::string& assignment) {
  const Origin origin{"--set " + assignment, std::filesystem::current_path()};
  const auto equals = assignment.find('=');
  if (equals == std::string::npos) throw InputError("{}: expected KEY=VALUE", origin.place);
  Node* node = &root;
  for (const std::string& part : split_key(assignment.substr(0, equals), origin)) {
    if (members_of(*node) == nullptr) {
      throw InputError("{}: {} is not a table", origin.place, to_inline_toml(*node));
    }
    node = &members_of(*node)->try_emplace(part, Node{.origin = origin}).first->second;
  }
  *node = parse_value(assignment.substr(equals + 1), origin);
}

void unset(Node& root, const std::string& key) {
  const Origin origin{"--unset " + key};
  const std::vector<std::string> parts = split_key(key, origin);
  Members* level = members_of(root);
  for (const std::string& part : parts) {
    if (level == nullptr || !level->contains(part)) {
      throw InputError("{}: the recipe has no such key", origin.place);
    }
    if (&part == &parts.back()) {
      level->erase(part);
    } else {
      level = members_of(level->at(part));
    }
  }
}

Table overridden(Node root, const Overrides& overrides) {
  for (const std::string& key : overrides.unset) unset(root, key);
  for (const std::string& assignment : overrides.set) set(root, assignment);
  return Table(std::make_shared<Node>(std::move(root)));
}

}  // namespace

void Overrides::check_used(std::string_view command, const std::vector<std::string>& used,
                           const std::vector<std::string>& unused) const {
  const auto check = [&](const std::string& change, const char* flag) {
    const Origin origin{fmt::format("{} {}", flag, change)};
    const std::vector<std::string> parts = split_key(change.substr(0, change.find('=')), origin);
    const std::string key = fmt::format("{}.", fmt::join(parts, "."));
    const auto closest = [&](const std::vector<std::string>& entries) {
      Index longest = -1;
      for (const std::string& entry : entries) {
        if (entry.empty() || key.starts_with(entry + "."))
          longest = std::max(longest, std::ssize(entry));
      }
      return longest;
    };
    const auto is_inside = [&](const std::string& entry) { return entry.starts_with(key); };
    if (closest(unused) <= closest(used) || std::ranges::any_of(used, is_inside)) return;
    throw InputError("{}: {} makes no use of that key; leave it out", origin.place, command);
  };
  for (const std::string& change : set) check(change, "--set");
  for (const std::string& change : unset) check(change, "--unset");
}

Table load_recipe(const Path& file, const Overrides& overrides) {
  return overridden(load_file(file, 0), overrides);
}

Table parse_recipe(std::string_view text, const std::string& name, const Overrides& overrides) {
  return overridden(parse_toml(text, Origin{name, std::filesystem::current_path()}, true),
                    overrides);
}

}  // namespace tutti::recipe
