// Which files of a split count, and which of those are held out for validation.
#pragma once

#include <algorithm>
#include <span>

#include "data/corpus/diagnostics.h"
#include "data/corpus/name_pattern.h"

namespace tutti::data {

/// A table's `include` and `exclude`. The default one takes everything.
class Selection {
 public:
  Selection() = default;
  /// `key` is the one that names the files.
  Selection(const recipe::Table& table, std::string_view key);

  /// `items` must not be empty.
  template <class Item, class Name>
  void apply(std::vector<Item>& items, Name name_of, Diagnostics& diagnostics) const {
    std::vector<std::string> names(items.size());
    std::ranges::transform(items, names.begin(), name_of);
    review(names, diagnostics);
    std::erase_if(items, [&](const Item& item) { return !takes(name_of(item)); });
  }

 private:
  bool takes(const std::string& name) const;
  void review(std::span<const std::string> names, Diagnostics& diagnostics) const;

  std::vector<std::string> include_;
  std::vector<std::string> exclude_;
  std::string where_;
};

/// `data.valid_fraction` and `data.group_by`. A hash of the name decides, so a file stays on its
/// side when the corpus grows or moves.
class HoldOut {
 public:
  /// Empty if the recipe holds nothing out.
  static std::optional<HoldOut> read(const recipe::Table& data);

  /// Takes the held-out items from `items`. `stem_of` gives a name without its extension.
  template <class Item, class Stem>
  std::vector<Item> take_from(std::vector<Item>& items, Stem stem_of, std::string_view noun,
                              Diagnostics& diagnostics) const {
    std::vector<std::string> stems(items.size());
    std::ranges::transform(items, stems.begin(), stem_of);
    const std::vector<bool> held = decide(stems, noun, diagnostics);
    std::vector<Item> all;
    std::vector<Item> taken;
    all.swap(items);
    for (std::size_t i = 0; i < all.size(); ++i) {
      (held[i] ? taken : items).push_back(std::move(all[i]));
    }
    return taken;
  }

 private:
  std::vector<bool> decide(std::span<const std::string> stems, std::string_view noun,
                           Diagnostics& diagnostics) const;

  double fraction_ = 0;
  std::optional<NamePattern> group_by_;
  std::string where_;
};

}  // namespace tutti::data
