// Layers that pool, resize, rearrange, cut or join.
#include <algorithm>
#include <array>
#include <numeric>

#include "core/error.h"
#include "models/layers/layer_keys.h"
#include "models/layers/layer_types.h"
#include "ops/convolution/pooling.h"
#include "ops/convolution/resize.h"
#include "ops/reduce/reduce.h"
#include "ops/shape/concat.h"
#include "ops/shape/crop.h"
#include "ops/shape/flatten.h"
#include "ops/shape/reshape.h"

namespace tutti::models {
namespace {

template <Value (*kPool)(Value, const ops::PoolOptions&)>
Layer read_pool(const recipe::Table& table) {
  ops::PoolOptions options{read_sizes(table, "kernel", 2)};
  if (table.has("stride")) options.stride = read_sizes(table, "stride", recipe::kRequired);
  options.padding = read_padding(table, options.kernel);
  return plain([=](Value x) { return kPool(x, options); });
}

Layer read_upsample(const recipe::Table& table) {
  const ops::Sizes scale = read_sizes(table, "scale", 2);
  const bool nearest =
      table.choice("mode", "nearest", {"nearest", "bilinear", "linear"}) == "nearest";
  return plain([=](Value x) {
    const ops::Sizes old = ops::sizes_of(x, "upsample");
    const ops::Sizes larger(old.height * scale.height, old.width * scale.width);
    return nearest ? ops::resize_nearest(x, larger) : ops::resize_bilinear(x, larger);
  });
}

constexpr double kMaxExtent = 1 << 24;
constexpr Index kMaxRank = 5;

/// The examples and time keep their places.
Index first_free_axis(Value x) { return x.has_time() ? 2 : 1; }

Layer read_flatten(const recipe::Table& /*table*/) {
  return plain([](Value x) {
    if (x.has_time())
      throw InputError(
          "time may have any length, so it cannot be flattened; `reshape` with `shape = [-1]` "
          "flattens each frame");
    return ops::flatten(x);
  });
}

Layer read_reshape(const recipe::Table& table) {
  if (!table.has("shape")) table.missing("shape");
  const Shape shape = table.integers("shape", {}, {-1, kMaxExtent});
  return plain([=](Value x) {
    if (first_free_axis(x) + std::ssize(shape) > kMaxRank)
      throw InputError("a tensor may have at most {} axes", kMaxRank);
    return ops::reshape(x, first_free_axis(x), shape);
  });
}

Layer read_permute(const recipe::Table& table) {
  return plain([listed = read_axes(table, "order", recipe::kRequired)](Value x) {
    const std::vector<Index> moved = axes_in(x, listed);
    const Index first = x.rank() - std::ssize(moved);
    if (first < first_free_axis(x) || std::ranges::min(moved) < first) {
      throw InputError(
          "`order` must list the last axes of {} in their new order; the examples and time stay "
          "first",
          to_text(x.shape()));
    }
    std::vector<Index> order(first);
    std::iota(order.begin(), order.end(), 0);
    order.insert(order.end(), moved.begin(), moved.end());
    return ops::permute(x, order);
  });
}

Layer read_slice(const recipe::Table& table) {
  const Index listed = read_axis(table, "channels");
  const Index start = table.integer("start", 0, {-kMaxExtent, kMaxExtent});
  const auto stop = table.has("stop")
                        ? std::optional(table.integer("stop", 0, {-kMaxExtent, kMaxExtent}))
                        : std::nullopt;
  return plain([=](Value x) {
    const Index axis = axis_in(x, listed);
    if (axis < first_free_axis(x) && (start < 0 || stop >= 0))
      throw InputError(
          "time may have any length, so `start` must count from its beginning, and `stop` from its "
          "end");
    const Index extent = x.shape()[axis];
    const auto place = [&](Index given) { return given < 0 ? extent + given : given; };
    const Index end = place(stop.value_or(extent));
    if (place(start) < 0 || end > extent)
      throw InputError("the slice reaches outside axis {} of {}", axis, to_text(x.shape()));
    return ops::crop(x, axis, place(start), extent - end);
  });
}

Layer read_pad(const recipe::Table& table) {
  const Index axis = read_axis(table, recipe::kRequired);
  const Index before = table.integer("before", 0, {0, 65536});
  const Index after = table.integer("after", 0, {0, 65536});
  return plain([=](Value x) { return ops::pad(x, axis_in(x, axis), before, after); });
}

template <Value (*kReduce)(Value, std::vector<Index>)>
Layer read_reduction(const recipe::Table& table) {
  return plain([axes = read_axes(table, "axes", recipe::kRequired)](Value x) {
    return kReduce(x, axes_in(x, axes));
  });
}

Layer read_concat(const recipe::Table& table) {
  return {.merge = [axis = read_axis(table, "channels")](Value a, Value b) {
    if (axis_in(a, axis) == 1 && (a.has_time() || b.has_time()))
      throw InputError("it cannot join along time");
    return ops::concat(a, b, axis);
  }};
}

}  // namespace

std::span<const LayerType> shape_layers() {
  static constexpr auto kTypes = std::to_array<LayerType>({
      {"max_pool", read_pool<ops::max_pool>},
      {"avg_pool", read_pool<ops::average_pool>},
      {"global_avg_pool", read_plain<ops::global_average_pool>},
      {"upsample", read_upsample},
      {"flatten", read_flatten},
      {"reshape", read_reshape},
      {"permute", read_permute},
      {"slice", read_slice},
      {"pad", read_pad},
      {"sum", read_reduction<ops::sum>},
      {"mean", read_reduction<ops::mean>},
      {"concat", read_concat},
  });
  return kTypes;
}

}  // namespace tutti::models
