// Typed access to one table of a recipe. Each part of tutti reads its own options through this.
// Reading a key makes it known and writes its default into the recipe; `finish` refuses the rest.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/files.h"

namespace tutti::recipe {

/// Starts a name that stands where a path would: a built-in noise or model.
constexpr std::string_view kBuiltinPrefix = "builtin:";

struct Node;

/// The values that a number may take.
struct Bounds {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  bool exclude_low = false;
  bool exclude_high = false;
};

constexpr Bounds kNotNegative{.low = 0};
constexpr Bounds kPositive{.low = 0, .exclude_low = true};
/// From 0 up to, but without, 1.
constexpr Bounds kFraction{.low = 0, .high = 1, .exclude_high = true};

/// In place of a default.
constexpr std::nullopt_t kRequired = std::nullopt;

/// A handle: copies share one table. Every failure is an InputError with file and line.
class Table {
 public:
  explicit Table(std::shared_ptr<Node> node, std::string name = "");

  bool has(std::string_view key) const;
  bool holds_table(std::string_view key) const;
  bool holds_text(std::string_view key) const;
  bool holds_list(std::string_view key) const;
  /// Sorted.
  std::vector<std::string> keys() const;

  /// Empty if the recipe lacks it.
  Table table(std::string_view key) const;
  /// Empty if the recipe lacks it; a single table counts as a list of one. Messages number the
  /// items from 0.
  std::vector<Table> tables(std::string_view key) const;

  bool flag(std::string_view key, bool fallback) const;
  Index integer(std::string_view key, std::optional<Index> fallback, Bounds bounds) const;
  double number(std::string_view key, std::optional<double> fallback, Bounds bounds) const;
  std::string text(std::string_view key, std::optional<std::string> fallback) const;
  std::string choice(std::string_view key, std::optional<std::string> fallback,
                     const std::vector<std::string_view>& choices) const;
  /// Absolute, with ~ and ${NAME} expanded.
  Path path(std::string_view key, std::string_view verbatim = "") const;

  // A single value counts as a list of one. The last two are empty if the key is missing.
  std::vector<Index> integers(std::string_view key, const std::vector<Index>& fallback,
                              Bounds bounds) const;
  std::vector<double> numbers(std::string_view key, const std::vector<double>& fallback,
                              Bounds bounds) const;
  std::vector<std::string> texts(std::string_view key) const;
  /// Each is a whole number, or a name that stands for one. `fallback` is such a name.
  struct Named {
    std::string_view name;
    Index value;
  };
  std::vector<Index> named_integers(std::string_view key, std::optional<std::string> fallback,
                                    std::span<const Named> names, Bounds bounds) const;
  /// Entries that start with `verbatim`, if that is not empty, are not paths and stay as they are.
  std::vector<std::string> paths(std::string_view key, std::string_view verbatim = "") const;
  /// The same, for a list in which an entry may also be a table.
  std::vector<std::variant<std::string, Table>> paths_or_tables(
      std::string_view key, std::string_view verbatim = "") const;

  /// Of one of `keys()`; 0 unless it holds a list. This does not make the key known.
  Index length_of(const std::string& key) const;

  /// A copy in which each text "$NAME" is replaced by the value of NAME in `call`, or by this
  /// `item` of the list NAME in its table `each`.
  Table with_arguments(const Table& call, Index item) const;
  /// Records the defaults that reading has filled into such a copy.
  void keep_defaults_of(const Table& copy) const;

  /// Refuses any key that nothing has asked for.
  void finish() const;

  /// "recipe.toml:21: loss.stft.eps", to start a message with.
  std::string where(std::string_view key) const;
  /// `problem` continues a sentence that starts with the key, or with the table.
  [[noreturn]] void fail(std::string_view key, std::string_view problem) const;
  [[noreturn]] void fail(std::string_view problem) const;
  /// Fails for a required key, pointing at a misspelling of it if there is one.
  [[noreturn]] void missing(std::string_view key, std::string_view advice = "") const;

  /// What has been read, with every default filled in, less the keys in `without`.
  std::string to_toml(const std::vector<std::string>& without = {}) const;

  /// The value of a key that it has, as it would follow an equals sign.
  std::string toml_of(std::string_view key) const;

  /// Takes the keys that it lacks from `other`, as defaults, unless the two differ in `type`.
  void fill_from(const Table& other) const;

  /// Replaces the defaults that reading has filled in by the values that `recorded` has for those
  /// keys, and returns the changes, as "KEY = VALUE". After any, the recipe must be read afresh.
  std::vector<std::string> take_defaults_from(const Table& recorded,
                                              const std::vector<std::string>& ignored) const;

 private:
  Node* find(std::string_view key) const;
  Node& find_or_add(std::string_view key, std::optional<Node> fallback) const;
  void substitute_into(Node& node, Index item) const;
  std::string dotted(std::string_view key) const;
  std::string title() const;
  [[noreturn]] void unknown(const std::string& key) const;

  std::shared_ptr<Node> node_;
  std::string name_;
};

}  // namespace tutti::recipe
