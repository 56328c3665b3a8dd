// Positions are worked out in floats, so that they round as PyTorch's do.
#include "ops/resize.h"

#include <algorithm>

#include "core/error.h"
#include "ops/blend.h"

namespace tutti {
namespace {

Run nearest(float target, float scale, Index last) {
  return {std::min(static_cast<Index>(target * scale), last), {1}};
}

Run between_two(float target, float scale, Index last) {
  const float position = std::max(scale * (target + 0.5F) - 0.5F, 0.0F);
  const auto first = static_cast<Index>(position);
  if (first >= last) return {last, {1}};
  const float beyond = position - static_cast<float>(first);
  return {first, {1 - beyond, beyond}};
}

Value resize(Value x, Sizes to, Run (*rule)(float, float, Index)) {
  const Sizes from = sizes_of(x, "resize");
  if (x.shape().size() == 3) to.height = 1;
  if (std::min(to.height, to.width) < 1) throw InputError("resize needs a size of at least 1");
  if (to == from) return x;
  Shape result = shape_like(x, to, x.extent(-1));
  element_count(result);  // refuses an absurd size before the runs are listed
  const auto runs = [&](Index sources, Index targets) {
    const float scale = static_cast<float>(sources) / static_cast<float>(targets);
    std::vector<Run> all(targets);
    for (Index i = 0; i < targets; ++i) all[i] = rule(static_cast<float>(i), scale, sources - 1);
    return all;
  };
  return blend(x, from, runs(from.height, to.height), runs(from.width, to.width),
               std::move(result));
}

}  // namespace

Value resize_nearest(Value x, Sizes sizes) { return resize(x, sizes, nearest); }

Value resize_bilinear(Value x, Sizes sizes) { return resize(x, sizes, between_two); }

}  // namespace tutti
