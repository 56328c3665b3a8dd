// The layers that a recipe can stack for itself.
#pragma once

#include <functional>
#include <span>

#include "models/architecture.h"

namespace tutti::models {

struct Layer {
  /// `outputs` is what a layer takes for `channels` if its table leaves that out.
  std::function<Value(const nn::Builder& net, Value x, Index outputs)> apply;
  /// In place of that, for a layer that takes two inputs or more.
  std::function<Value(Value a, Value b)> merge;
};

struct LayerType {
  std::string_view name;
  /// Reads the type's own keys.
  Layer (*read)(const recipe::Table&);
};

/// Each of these lists is in the file of its name.
std::span<const LayerType> learnt_layers();
std::span<const LayerType> norm_layers();
std::span<const LayerType> pointwise_layers();
std::span<const LayerType> shape_layers();
std::span<const LayerType> spectral_layers();

/// Gives the table of an `istft` the sizes and window of an `stft` that has been read, as defaults.
void inherit_frames(const recipe::Table& inverse, const recipe::Table& transform);

/// A layer without parameters.
inline Layer plain(std::function<Value(Value)> apply) {
  return {[apply = std::move(apply)](const nn::Builder& /*net*/, Value x, Index /*outputs*/) {
    return apply(x);
  }};
}

template <Value (*kApply)(Value)>
Layer read_plain(const recipe::Table& /*table*/) {
  return plain(kApply);
}

template <Value (*kMerge)(Value, Value)>
Layer read_merge(const recipe::Table& /*table*/) {
  return {.merge = kMerge};
}

}  // namespace tutti::models
