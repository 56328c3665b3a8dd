// Queries go a block at a time, and the backward pass works their weights out again. So no
// [time, time] matrix is ever held, and most of the masked half is never computed.
#include "ops/sequence/attention.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "graph/onnx.h"
#include "graph/pass.h"
#include "ops/sequence/attention_kernels.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

/// The same queries of some heads.
struct QueryBlock {
  Range heads;
  Range steps;

  Index keys() const { return steps.end(); }
  Index rows() const { return heads.count * steps.count; }
};

// It works on copies of [heads of all examples, time, depth], so that one batched product takes
// many heads.
struct Attention {
  static constexpr const char* kName = "attention";
  Value queries, keys, values, y;
  /// `depth` is the channels of one head.
  Index time, width, depth;

  Index all_heads() const { return y.count() / (time * depth); }
  float scale() const { return 1 / std::sqrt(static_cast<float>(depth)); }

  /// The CPU takes what fits its cache, and a GPU as much as 128 MiB of scores allow.
  QueryBlock largest_block(const Pass& pass) const {
    if (!pass.traits().gpu_kernels) return {{0, 1}, {0, std::min<Index>(time, 64)}};
    const Index steps = std::min<Index>(time, 512);
    return {{0, std::clamp<Index>((Index{1} << 25) / (steps * time), 1, all_heads())}, {0, steps}};
  }

  float* block_scratch(Pass& pass) const { return pass.scratch(largest_block(pass).rows() * time); }

  template <class F>
  void for_each_block(const Pass& pass, F visit) const {
    const auto [heads, steps] = largest_block(pass);
    for (Index head = 0; head < all_heads(); head += heads.count) {
      for (Index step = 0; step < time; step += steps.count) {
        visit(QueryBlock{{head, std::min(heads.count, all_heads() - head)},
                         {step, std::min(steps.count, time - step)}});
      }
    }
  }

  const float* by_head(Pass& pass, const float* by_time) const {
    float* copy = pass.scratch(y.count());
    pass.run(SwapAxes{by_time, copy, width / depth, time, depth}, {y.count() / depth, depth});
    return copy;
  }

  void join_heads(Pass& pass, const float* from, float* to) const {
    pass.run(SwapAxes{from, to, time, width / depth, depth}, {y.count() / depth, depth});
  }

  /// The block's heads, from the step `first` on.
  template <class T>
  Matrix<T> rows_of(T* all, const QueryBlock& block, Index first, bool transposed = false) const {
    return {all + (block.heads.first * time + first) * depth, depth, transposed, time * depth};
  }

  template <class T>
  static Matrix<T> pairs_of(T* pairs, const QueryBlock& block, bool transposed = false) {
    return {pairs, block.keys(), transposed, block.steps.count * block.keys()};
  }

  /// pairs[i, j] = of_queries[i] · of_keys[j].
  void pair_up(Pass& pass, const QueryBlock& block, const float* of_queries, const float* of_keys,
               float* pairs) const {
    pass.stream().gemm({.m = block.steps.count,
                        .n = block.keys(),
                        .k = depth,
                        .a = rows_of(of_queries, block, block.steps.first),
                        .b = rows_of(of_keys, block, 0, true),
                        .c = pairs_of(pairs, block),
                        .batch = block.heads.count});
  }

  /// of_queries[i] = Σ pairs[i, j]·of_keys[j].
  void gather(Pass& pass, const QueryBlock& block, const float* pairs, const float* of_keys,
              float* of_queries) const {
    pass.stream().gemm({.m = block.steps.count,
                        .n = depth,
                        .k = block.keys(),
                        .a = pairs_of(pairs, block),
                        .b = rows_of(of_keys, block, 0),
                        .c = rows_of(of_queries, block, block.steps.first),
                        .batch = block.heads.count});
  }

  /// of_keys[j] += Σ pairs[i, j]·of_queries[i].
  void spread(Pass& pass, const QueryBlock& block, const float* pairs, const float* of_queries,
              float* of_keys) const {
    pass.stream().gemm({.m = block.keys(),
                        .n = depth,
                        .k = block.steps.count,
                        .a = pairs_of(pairs, block, true),
                        .b = rows_of(of_queries, block, block.steps.first),
                        .c = rows_of(of_keys, block, 0),
                        .accumulate = true,
                        .batch = block.heads.count});
  }

  void weigh(Pass& pass, const QueryBlock& block, const float* q, const float* k, float* weights,
             float* spare) const {
    pair_up(pass, block, q, k, weights);
    pass.run(CausalSoftmax{weights, spare, block.steps, scale()}, block.rows());
  }

  void forward(Pass& pass) const {
    const float* q = by_head(pass, pass.read(queries));
    const float* k = by_head(pass, pass.read(keys));
    const float* v = by_head(pass, pass.read(values));
    float* out = pass.scratch(y.count());
    float* weights = block_scratch(pass);
    float* spare = block_scratch(pass);
    for_each_block(pass, [&](const QueryBlock& block) {
      weigh(pass, block, q, k, weights, spare);
      gather(pass, block, weights, v, out);
    });
    join_heads(pass, out, pass.write(y));
  }

  void backward(Pass& pass) const {
    const float* q = by_head(pass, pass.read(queries));
    const float* k = by_head(pass, pass.read(keys));
    const float* v = by_head(pass, pass.read(values));
    const float* dy = by_head(pass, pass.gradient(y));
    float* dq = pass.scratch(y.count());
    float* dk = pass.zeroed(pass.scratch(y.count()), y.count());
    float* dv = pass.zeroed(pass.scratch(y.count()), y.count());
    float* weights = block_scratch(pass);
    float* d_scores = block_scratch(pass);
    for_each_block(pass, [&](const QueryBlock& block) {
      weigh(pass, block, q, k, weights, d_scores);
      spread(pass, block, weights, dy, dv);
      pair_up(pass, block, dy, v, d_scores);
      pass.run(CausalSoftmaxBackward{weights, d_scores, block.keys(), scale()}, block.rows());
      gather(pass, block, d_scores, k, dq);
      spread(pass, block, d_scores, q, dk);
    });
    join_heads(pass, dq, pass.input_gradient(queries));
    join_heads(pass, dk, pass.input_gradient(keys));
    join_heads(pass, dv, pass.input_gradient(values));
  }

  Onnx::Name write(Onnx& o) const {
    const auto by_head = [&](Value x) {
      return o.node("Reshape", {o.of(x), o.integers({0, width / depth, depth, -1})});
    };
    const auto turned = [&](const Onnx::Name& x) { return o.transposed(x, {0, 1, 3, 2}); };
    const Onnx::Name scaled = o.node("Mul", {turned(by_head(queries)), o.number(scale())});
    const Onnx::Name scores = o.node("MatMul", {scaled, by_head(keys)});
    const Onnx::Name step = o.counting(queries.length());
    const Onnx::Name later = o.node("Less", {o.node("Unsqueeze", {step, o.integers({1})}), step});
    const Onnx::Name barred = o.node("Where", {later, o.number(-1e30F), o.number(0)});
    const Onnx::Name weights = o.node("Softmax", {o.node("Add", {scores, barred})});
    const Onnx::Name mixed = o.node("MatMul", {weights, turned(by_head(values))});
    return o.node("Reshape", {turned(mixed), o.integers({0, width, -1})});
  }
};

}  // namespace

Value attend_causally(Value queries, Value keys, Value values, Index heads) {
  const Shape shape = queries.shape();
  expect_shapes(shape.size() == 3 && keys.shape() == shape && values.shape() == shape,
                Attention::kName, {queries, keys, values});
  const Index width = shape.back();
  if (width % heads != 0) {
    throw InputError("attention cannot share {} channels evenly among {} heads", width, heads);
  }
  const Value y = queries.graph().tensor(shape);
  const Attention op{queries, keys, values, y, shape[1], width, width / heads};
  queries.graph().add(op, {queries, keys, values}, {y});
  return described(
      y, {{queries, keys, values},
          cannot_stream("its attention needs all that came before, so each block would take "
                        "longer than the last"),
          [op](Onnx& o) { return op.write(o); }});
}

}  // namespace tutti::ops
