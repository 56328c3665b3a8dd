// The layers that a recipe can stack for itself.
#pragma once

#include <functional>
#include <span>

#include "models/architecture.h"
#include "ops/spectral/stft.h"

namespace tutti::models {

/// What a layer may learn from the task and from the layers before it.
struct LayerContext {
  /// For `channels`, if its table leaves that out.
  Index outputs;
  /// Those of the last `stft`.
  std::optional<ops::FrameSizes> frames;
};

struct Layer {
  std::function<Value(const nn::Builder& net, Value x, LayerContext& context)> apply;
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

/// A layer without parameters.
inline Layer plain(std::function<Value(Value)> apply) {
  return {[apply = std::move(apply)](const nn::Builder& /*net*/, Value x,
                                     LayerContext& /*context*/) { return apply(x); }};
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
