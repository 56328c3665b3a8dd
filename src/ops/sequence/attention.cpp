// Queries go a block at a time, and the backward pass works their weights out again. So no
// [time, time] matrix is ever held, and most of the masked half is never computed.
#include "ops/sequence/attention.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "graph/onnx.h"
#include "graph/pass.h"
#include "ops/sequence/along_axis.h"
#include "ops/sequence/attention_kernels.h"
#include "ops/shape/reshape.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

/// The same queries of some heads.
struct QueryBlock {
  Range heads;
  Range steps;

  Index keys;
  Index rows() const { return heads.count * steps.count; }
};

// It works on copies of [heads of all examples, time, depth], so that one batched product takes
// many heads.
struct Attention {
  static constexpr const char* kName = "attention";
  Value queries, keys, values, y;
  /// `depth` is the channels of one head.
  Index time, width, depth;
  bool causal;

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
    const auto [heads, steps, unused] = largest_block(pass);
    for (Index head = 0; head < all_heads(); head += heads.count) {
      for (Index step = 0; step < time; step += steps.count) {
        const Range own{step, std::min(steps.count, time - step)};
        visit(QueryBlock{
            {head, std::min(heads.count, all_heads() - head)}, own, causal ? own.end() : time});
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
    return {pairs, block.keys, transposed, block.steps.count * block.keys};
  }

  /// pairs[i, j] = of_queries[i] · of_keys[j].
  void pair_up(Pass& pass, const QueryBlock& block, const float* of_queries, const float* of_keys,
               float* pairs) const {
    pass.stream().gemm({.m = block.steps.count,
                        .n = block.keys,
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
                        .k = block.keys,
                        .a = pairs_of(pairs, block),
                        .b = rows_of(of_keys, block, 0),
                        .c = rows_of(of_queries, block, block.steps.first),
                        .batch = block.heads.count});
  }

  /// of_keys[j] += Σ pairs[i, j]·of_queries[i].
  void spread(Pass& pass, const QueryBlock& block, const float* pairs, const float* of_queries,
              float* of_keys) const {
    pass.stream().gemm({.m = block.keys,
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
    pass.run(ScoreSoftmax{weights, spare, block.steps, block.keys, causal, scale()}, block.rows());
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
      pass.run(ScoreSoftmaxBackward{weights, d_scores, block.keys, scale()}, block.rows());
      gather(pass, block, d_scores, k, dq);
      spread(pass, block, d_scores, q, dk);
    });
    join_heads(pass, dq, pass.input_gradient(queries));
    join_heads(pass, dk, pass.input_gradient(keys));
    join_heads(pass, dv, pass.input_gradient(values));
  }
};

Onnx::Name write_attention(Onnx& o, const Values& in, const AttentionOptions& options) {
  const Index axis = options.axis;
  const Index depth = in[0].extent(-1) / options.heads;
  const OnnxSequences queries(o, o.of(in[0]), in[0], axis);
  // From [steps, sequences, heads, depth].
  const auto by_head = [&](const OnnxSequences& x, const std::vector<Index>& order) {
    return o.transposed(
        o.node("Reshape", {x.steps_first(), o.integers({0, 0, options.heads, depth})}), order);
  };
  const Onnx::Name scaled = o.node(
      "Mul", {by_head(queries, {1, 2, 0, 3}), o.number(1 / std::sqrt(static_cast<float>(depth)))});
  Onnx::Name scores =
      o.node("MatMul", {scaled, by_head({o, o.of(in[1]), in[1], axis}, {1, 2, 3, 0})});
  if (options.causal) {
    const Onnx::Name step = o.counting(axis == 1 ? in[0].length() : in[0].shape()[axis]);
    const Onnx::Name later = o.node("Less", {o.node("Unsqueeze", {step, o.integers({1})}), step});
    scores = o.node("Add", {scores, o.node("Where", {later, o.number(-1e30F), o.number(0)})});
  }
  const Onnx::Name mixed = o.node("MatMul", {o.node("Softmax", {scores}),
                                             by_head({o, o.of(in[2]), in[2], axis}, {1, 2, 0, 3})});
  return queries.restored(
      o.node("Reshape", {o.transposed(mixed, {2, 0, 1, 3}), o.integers({0, 0, -1})}));
}

/// Over the last axis.
struct Softmax {
  static constexpr const char* kName = "softmax";
  Value x, y;

  Index width() const { return y.extent(-1); }
  float* copied(Pass& pass, const float* from, float* to) const {
    pass.stream().copy(to, from, bytes_of<float>(y.count()));
    return to;
  }
  void forward(Pass& pass) const {
    const float* scores = pass.read(x);
    pass.run(ScoreSoftmax{copied(pass, scores, pass.write(y)),
                          pass.scratch(y.count()),
                          {0, 1},
                          width(),
                          false,
                          1},
             y.count() / width());
  }
  void backward(Pass& pass) const {
    const float* dy = pass.gradient(y);
    pass.run(
        ScoreSoftmaxBackward{pass.read(y), copied(pass, dy, pass.input_gradient(x)), width(), 1},
        y.count() / width());
  }
};

}  // namespace

Value attend(Value queries, Value keys, Value values, const AttentionOptions& options) {
  const AttentionOptions o{options.heads, options.causal,
                           sequence_axis(queries, options.axis, Attention::kName)};
  expect_shapes(keys.shape() == queries.shape() && values.shape() == queries.shape(),
                Attention::kName, {queries, keys, values});
  const Index width = queries.extent(-1);
  if (width % o.heads != 0)
    throw InputError("attention cannot share {} channels evenly among {} heads", width, o.heads);
  const Values inputs{queries, keys, values};
  const Values rows{as_sequences(queries, o.axis), as_sequences(keys, o.axis),
                    as_sequences(values, o.axis)};
  const Value y = queries.graph().tensor(rows[0].shape());
  queries.graph().add(
      Attention{rows[0], rows[1], rows[2], y, y.extent(1), width, width / o.heads, o.causal}, rows,
      {y});
  const char* across_time = o.causal ? "its attention needs all that came before, so each block "
                                       "would take longer than the last"
                                     : "its attention looks at all of time";
  return framewise_unless(
      o.axis == 1 ? across_time : nullptr, from_sequences(y, queries, o.axis), inputs,
      [=](const Values& in) { return attend(in[0], in[1], in[2], o); },
      [=](Onnx& onnx) { return write_attention(onnx, inputs, o); });
}

Value softmax(Value x, Index axis) {
  axis = x.axis(axis);
  const Value scores = move_axis(x, axis, -1);
  const Value y = x.graph().tensor(scores.shape());
  x.graph().add(Softmax{scores, y}, {scores}, {y});
  return framewise_unless(
      axis < 2 ? "its softmax is over all of time" : nullptr, move_axis(y, -1, axis), {x},
      [=](const Values& in) { return softmax(in[0], axis); },
      [=](Onnx& o) {
        return o.node("Softmax", {o.of(x)}, {{"axis", Onnx::axis(axis, x.rank())}});
      });
}

}  // namespace tutti::ops
