#include "ops/stream/splice.h"

#include <algorithm>
#include <bit>

#include "core/error.h"
#include "graph/onnx.h"
#include "graph/pass.h"
#include "ops/stream/splice_kernels.h"

namespace tutti::ops {
namespace {

struct SpliceBlocks {
  static constexpr const char* kName = "splice";
  Value x;
  Splice how;
  Spliced result;

  Index frame_size() const { return x.count() / x.extent(1); }

  /// Fills `to` from the past and the block as one sequence, starting at frame `first`.
  void take(Pass& pass, Index first, Value to) const {
    const Index kept = how.past ? how.past->count() : 0;
    const Index start = first * frame_size();
    const Index old = std::clamp<Index>(kept - start, 0, to.count());
    float* target = pass.write(to);
    if (old > 0) pass.stream().copy(target, pass.read(*how.past) + start, bytes_of<float>(old));
    if (old == to.count()) return;
    pass.stream().copy(target + old, pass.read(x) + (start + old - kept),
                       bytes_of<float>(to.count() - old));
  }

  void forward(Pass& pass) const {
    const Value y = result.y;
    take(pass, how.front, y);
    if (result.next_past) take(pass, x.extent(1), *result.next_past);
    if (!how.edges) return;
    pass.run(FillOutside{pass.read(how.edges->input), pass.write(y), y.extent(1), frame_size(),
                         how.edges->fill},
             1);
  }

  static void backward(Pass& /*pass*/) { throw Error("a stream has no gradient"); }

  Onnx::Name write(Onnx& o) const {
    Onnx::Name y = o.of(x);
    if (how.past) {
      y = o.node("Concat", {o.of(*how.past), y}, {{"axis", 2}});
      o.carry(*how.past, o.slice(y, 2, -how.past->extent(1), 0));
    }
    y = o.slice(y, 2, how.front, -how.back);
    if (!how.edges) return y;
    Shape column(x.rank() - 2, 1);
    column.front() = -1;
    Onnx::Name frame = o.counting(x.length() + (result.y.extent(1) - x.extent(1)));
    if (x.rank() > 3) frame = o.node("Reshape", {frame, o.integers(column)});
    const Onnx::Name inside =
        o.node("And", {o.node("GreaterOrEqual", {frame, o.of(how.edges->first)}),
                       o.node("Less", {frame, o.of(how.edges->end)})});
    return o.node("Where", {inside, y, o.number(how.edges->fill)});
  }
};

}  // namespace

std::array<float, 2> Edges::feed(const LengthValues& lengths) const {
  const auto bits = [&](Length edge) {
    constexpr Index kFurthest = 0x7f000000;  // whose bits are still those of a finite float
    return std::bit_cast<float>(
        static_cast<std::uint32_t>(std::clamp<Index>(lengths(edge), 0, kFurthest)));
  };
  return {bits(first), bits(end)};
}

Spliced splice(Value x, const Splice& how) {
  Graph& graph = x.graph();
  Shape shape = x.shape();
  shape[1] += (how.past ? how.past->extent(1) : 0) - how.front - how.back;
  Spliced result{graph.tensor(shape)};
  Values inputs{x};
  Values outputs{result.y};
  if (how.past) {
    inputs.push_back(*how.past);
    outputs.push_back(result.next_past.emplace(graph.tensor(how.past->shape())));
  }
  if (how.edges) inputs.push_back(how.edges->input);
  const SpliceBlocks op{x, how, result};
  graph.add(op, inputs, outputs);
  described(result.y, {.inputs = {x}, .onnx = [op](Onnx& o) { return op.write(o); }});
  return result;
}

Value trim(Value x, Index front, Index back) {
  return front + back == 0 ? x : splice(x, {.front = front, .back = back}).y;
}

}  // namespace tutti::ops
