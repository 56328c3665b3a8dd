// Positions are worked out in floats, so that they round as PyTorch's do.
#include "ops/convolution/resize.h"

#include <algorithm>

#include "core/error.h"
#include "graph/onnx.h"
#include "ops/convolution/blend.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

BlendWeights nearest(float target, float scale, Index last) {
  return {std::min(static_cast<Index>(target * scale), last), {1}};
}

BlendWeights between_two(float target, float scale, Index last) {
  const float position = std::max(scale * (target + 0.5F) - 0.5F, 0.0F);
  const auto first = static_cast<Index>(position);
  if (first >= last) return {last, {1}};
  const float beyond = position - static_cast<float>(first);
  return {first, {1 - beyond, beyond}};
}

using Rule = BlendWeights (*)(float, float, Index);

std::vector<BlendWeights> runs_of(Rule rule, Index sources, Index targets) {
  const float scale = static_cast<float>(sources) / static_cast<float>(targets);
  std::vector<BlendWeights> all(targets);
  // At a whole factor, PyTorch's rounding of `scale` would now and then take the frame before.
  if (rule == nearest && targets % sources == 0) {
    for (Index i = 0; i < targets; ++i) all[i] = {i / (targets / sources), {1}};
    return all;
  }
  for (Index i = 0; i < targets; ++i) all[i] = rule(static_cast<float>(i), scale, sources - 1);
  return all;
}

/// A sequence grows by a whole factor, whatever its length.
Onnx::Name write_resize(Onnx& o, Value x, Value y, const Onnx::Attributes& attributes) {
  if (x.rank() == 3 || x.has_time()) {
    const auto scale = [=](Index axis) {
      const Index factor = axis < 2 ? 1 : y.extent(axis - 1) / x.extent(axis - 1);
      return static_cast<float>(factor);
    };
    return o.node("Resize", {o.of(x), "", o.floats({x.rank()}, scale)}, attributes);
  }
  const Onnx::Name kept = o.slice(o.node("Shape", {o.of(x)}), 0, 0, 2);
  const Onnx::Name sizes =
      o.node("Concat", {kept, o.integers({y.extent(1), y.extent(2)})}, {{"axis", 0}});
  return o.node("Resize", {o.of(x), "", "", sizes}, attributes);
}

Onnx::Name write_nearest(Onnx& o, Value x, Value y) {
  if (x.rank() == 3 || x.has_time() ||
      (y.extent(1) == 2 * x.extent(1) && y.extent(2) == 2 * x.extent(2))) {
    return write_resize(
        o, x, y, {{"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}});
  }
  // At other ratios, ONNX's Resize may round a position the other way and take another pixel.
  Onnx::Name picked = o.of(x);
  for (const int axis : {1, 2}) {
    std::vector<Index> sources;
    for (const BlendWeights& run : runs_of(nearest, x.extent(axis), y.extent(axis)))
      sources.push_back(run.first);
    picked = o.node("Gather", {picked, o.integers(sources)}, {{"axis", axis + 1}});
  }
  return picked;
}

Value resize(Value x, Sizes to, Rule rule) {
  const Sizes from = sizes_of(x, "resize");
  if (x.shape().size() == 3) to.height = 1;
  if (std::min(to.height, to.width) < 1) throw InputError("resize needs a size of at least 1");
  if (to == from) return x;
  Shape result = shape_like(x, to, x.extent(-1));
  element_count(result);  // refuses an absurd size before the runs are listed
  return blend(x, from, runs_of(rule, from.height, to.height), runs_of(rule, from.width, to.width),
               std::move(result));
}

}  // namespace

Value resize_nearest(Value x, Sizes sizes) {
  const Value y = resize(x, sizes, nearest);
  if (y.id() == x.id()) return x;
  const auto stream = [=](Streaming& s) {
    const Index factor = y.extent(1) / x.extent(1);
    const Flow flow = s.flow(x);
    const Index frames = flow.block.extent(1) * factor;
    return Flow{resize_nearest(flow.block, {frames, x.rank() == 4 ? sizes.width : frames}),
                flow.delay * factor, flow.length * factor};
  };
  return described(y, {{x}, stream, [=](Onnx& o) { return write_nearest(o, x, y); }});
}

Value resize_bilinear(Value x, Sizes sizes) {
  const Value y = resize(x, sizes, between_two);
  if (y.id() == x.id()) return x;
  return described(y, {{x},
                       cannot_stream(R"(its upsampling is linear; mode = "nearest" would stream)"),
                       [=](Onnx& o) {
                         return write_resize(o, x, y, {{"mode", "linear"}});
                       }});
}

}  // namespace tutti::ops
