// Queries go a block at a time, and the backward pass works their weights out again. So no
// [time, time] matrix is ever held, and most of the masked half is never computed.
#include "ops/attention.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "graph/onnx.h"
#include "graph/pass.h"
#include "ops/attention_kernels.h"
#include "ops/streaming.h"

namespace tutti {
namespace {

/// Some queries of one head of one example.
struct QueryBlock {
  /// The offsets of the head at the first step, and at the block's first query.
  Index head;
  Index start;
  Range steps;

  Index keys() const { return steps.end(); }
};

struct Attention {
  static constexpr const char* kName = "attention";
  Value queries, keys, values, y;
  /// `depth` is the channels of one head.
  Index time, width, depth;

  /// A GPU needs larger blocks to be kept busy.
  Index block_size(const Pass& pass) const {
    return std::min<Index>(time, pass.traits().tile_bytes == 0 ? 512 : 64);
  }

  float* block_scratch(Pass& pass) const { return pass.scratch(block_size(pass) * time); }
  float scale() const { return 1 / std::sqrt(static_cast<float>(depth)); }

  template <class F>
  void for_each_block(const Pass& pass, F visit) const {
    const Index size = block_size(pass);
    for (Index example = 0; example < y.extent(0); ++example) {
      for (Index channel = 0; channel < width; channel += depth) {
        const Index head = example * time * width + channel;
        for (Index step = 0; step < time; step += size) {
          visit(QueryBlock{head, head + step * width, {step, std::min(size, time - step)}});
        }
      }
    }
  }

  /// pairs[i, j] = of_queries[i] · of_keys[j].
  void pair_up(Pass& pass, const QueryBlock& block, const float* of_queries, const float* of_keys,
               float* pairs) const {
    pass.stream().gemm({.m = block.steps.count,
                        .n = block.keys(),
                        .k = depth,
                        .a = {of_queries + block.start, width},
                        .b = {of_keys + block.head, width, true},
                        .c = {pairs, block.keys()}});
  }

  /// of_queries[i] = Σ pairs[i, j]·of_keys[j].
  void gather(Pass& pass, const QueryBlock& block, const float* pairs, const float* of_keys,
              float* of_queries) const {
    pass.stream().gemm({.m = block.steps.count,
                        .n = depth,
                        .k = block.keys(),
                        .a = {pairs, block.keys()},
                        .b = {of_keys + block.head, width},
                        .c = {of_queries + block.start, width}});
  }

  /// of_keys[j] += Σ pairs[i, j]·of_queries[i].
  void spread(Pass& pass, const QueryBlock& block, const float* pairs, const float* of_queries,
              float* of_keys) const {
    pass.stream().gemm({.m = block.keys(),
                        .n = depth,
                        .k = block.steps.count,
                        .a = {pairs, block.keys(), true},
                        .b = {of_queries + block.start, width},
                        .c = {of_keys + block.head, width},
                        .accumulate = true});
  }

  void weigh(Pass& pass, const QueryBlock& block, const float* q, const float* k, float* weights,
             float* spare) const {
    pair_up(pass, block, q, k, weights);
    pass.run(CausalSoftmax{weights, spare, block.steps.first, block.keys(), scale()},
             block.steps.count);
  }

  void forward(Pass& pass) const {
    const float* q = pass.read(queries);
    const float* k = pass.read(keys);
    const float* v = pass.read(values);
    float* out = pass.write(y);
    float* weights = block_scratch(pass);
    float* spare = block_scratch(pass);
    for_each_block(pass, [&](const QueryBlock& block) {
      weigh(pass, block, q, k, weights, spare);
      gather(pass, block, weights, v, out);
    });
  }

  void backward(Pass& pass) const {
    const float* q = pass.read(queries);
    const float* k = pass.read(keys);
    const float* v = pass.read(values);
    const float* dy = pass.gradient(y);
    float* dq = pass.input_gradient(queries);
    float* dk = pass.zeroed(pass.input_gradient(keys), y.count());
    float* dv = pass.zeroed(pass.input_gradient(values), y.count());
    float* weights = block_scratch(pass);
    float* d_scores = block_scratch(pass);
    for_each_block(pass, [&](const QueryBlock& block) {
      weigh(pass, block, q, k, weights, d_scores);
      spread(pass, block, weights, dy, dv);
      pair_up(pass, block, dy, v, d_scores);
      pass.run(CausalSoftmaxBackward{weights, d_scores, block.keys(), scale()}, block.steps.count);
      gather(pass, block, d_scores, k, dq);
      spread(pass, block, d_scores, q, dk);
    });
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

}  // namespace tutti
