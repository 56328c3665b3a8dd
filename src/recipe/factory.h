// Chooses a loss, model or optimizer by the `type` in its table.
#pragma once

#include <algorithm>
#include <array>
#include <memory>

#include "recipe/table.h"

namespace tutti::recipe {

template <class Product>
struct Factory {
  std::string_view type;
  std::unique_ptr<Product> (*make)(const Table&);
};

/// Refuses any key that neither the caller, beforehand, nor the product has read.
template <class Factories>
auto make_by_type(const Factories& factories, const Table& table,
                  std::optional<std::string> fallback) {
  std::vector<std::string_view> types(factories.size());
  using Entry = typename Factories::value_type;
  std::ranges::transform(factories, types.begin(), &Entry::type);
  const std::string type = table.choice("type", std::move(fallback), types);
  auto product = std::ranges::find(factories, type, &Entry::type)->make(table);
  table.finish();
  return product;
}

}  // namespace tutti::recipe
