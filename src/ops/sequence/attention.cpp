// Queries go a block at a time, and the backward pass works their weights out again. So no
// [time, time] matrix is ever held, and most of the masked half is never computed.
#include "ops/sequence/attention.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "graph/onnx.h"
#include "graph/pass.h"
#include "ops/reduce/softmax_kernels.h"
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
};

// The CPU takes the heads of one sequence where they lie. A GPU works on copies of [heads of all
// sequences, time, depth], so that one batched product takes many sequences.
class Attention {
 public:
  static constexpr const char* kName = "attention";

  Attention(const Values& inputs, Value output, const AttentionOptions& options)
      : inputs_(inputs),
        y_(output),
        time_(output.extent(1)),
        heads_(options.heads),
        depth_(output.extent(-1) / heads_),
        count_(output.count()),
        causal_(options.causal) {}

  void forward(Pass& pass) const {
    const auto [q, k, v] = read_inputs(pass);
    float* result = pass.write(y_);
    float* out = room_for(pass, result);
    float* weights = block_scratch(pass);
    for_each_block(pass, [&, q = q, k = k, v = v](const QueryBlock& block) {
      weigh(pass, block, q, k, weights);
      gather(pass, block, weights, v, out);
    });
    join_heads(pass, out, result);
  }

  void backward(Pass& pass) const {
    const auto [q, k, v] = read_inputs(pass);
    const float* dy = by_head(pass, pass.gradient(y_));
    std::array<float*, 3> results;
    std::array<float*, 3> gradients;
    for (std::size_t i = 0; i < 3; ++i) {
      results[i] = pass.input_gradient(inputs_[i]);
      gradients[i] = room_for(pass, results[i]);
      if (i > 0 && causal_) pass.zeroed(gradients[i], count_);
    }
    float* weights = block_scratch(pass);
    float* d_scores = block_scratch(pass);
    for_each_block(pass, [&, q = q, k = k, v = v](const QueryBlock& block) {
      weigh(pass, block, q, k, weights);
      spread(pass, block, weights, dy, gradients[2]);
      pair_up(pass, block, dy, v, d_scores);
      run_on_columns<ScoreSoftmaxBackward>(pass, block, weights, d_scores);
      gather(pass, block, d_scores, k, gradients[0]);
      spread(pass, block, d_scores, q, gradients[1]);
    });
    for (std::size_t i = 0; i < 3; ++i) join_heads(pass, gradients[i], results[i]);
  }

 private:
  static constexpr int kCpuLanes = 8;

  static bool copies(const Pass& pass) { return pass.traits().gpu_kernels; }
  Index all_heads() const { return count_ / (time_ * depth_); }

  /// The CPU takes what fits its cache, and a GPU as much as 128 MiB of scores allow.
  QueryBlock largest_block(const Pass& pass) const {
    const Index steps = std::min<Index>(time_, copies(pass) ? 512 : 48);
    const Index heads = copies(pass)
                            ? std::clamp<Index>((Index{1} << 25) / (steps * time_), 1, all_heads())
                            : (steps * time_ <= 2048 ? heads_ : 1);
    return {{0, heads}, {0, steps}, time_};
  }

  static Index pitch(const Pass& pass, const QueryBlock& block) {
    return round_up(block.steps.count, copies(pass) ? 1 : kCpuLanes);
  }

  /// Lanes past the last query are never used, but they are worked.
  float* block_scratch(Pass& pass) const {
    const QueryBlock block = largest_block(pass);
    const Index count = block.heads.count * time_ * pitch(pass, block);
    float* scratch = pass.scratch(count);
    return copies(pass) || time_ % kCpuLanes == 0 ? scratch : pass.zeroed(scratch, count);
  }

  template <class F>
  void for_each_block(const Pass& pass, F visit) const {
    const auto [heads, steps, unused] = largest_block(pass);
    for (Index head = 0; head < all_heads(); head += heads.count) {
      for (Index step = 0; step < time_; step += steps.count) {
        const Range own{step, std::min(steps.count, time_ - step)};
        visit(QueryBlock{
            {head, std::min(heads.count, all_heads() - head)}, own, causal_ ? own.end() : time_});
      }
    }
  }

  float* room_for(Pass& pass, float* result) const {
    return copies(pass) ? pass.scratch(count_) : result;
  }

  const float* by_head(Pass& pass, const float* by_time) const {
    if (!copies(pass)) return by_time;
    float* copy = pass.scratch(count_);
    pass.run(SwapAxes{by_time, copy, heads_, time_, depth_}, {count_ / depth_, depth_});
    return copy;
  }

  std::array<const float*, 3> read_inputs(Pass& pass) const {
    return {by_head(pass, pass.read(inputs_[0])), by_head(pass, pass.read(inputs_[1])),
            by_head(pass, pass.read(inputs_[2]))};
  }

  void join_heads(Pass& pass, const float* from, float* to) const {
    if (copies(pass))
      pass.run(SwapAxes{from, to, time_, heads_, depth_}, {count_ / depth_, depth_});
  }

  /// The block's heads, from the step `first` on.
  template <class T>
  Matrix<T> rows_of(const Pass& pass, T* all, const QueryBlock& block, Index first,
                    bool transposed = false) const {
    const Index head = block.heads.first;
    if (copies(pass))
      return {all + (head * time_ + first) * depth_, depth_, transposed, time_ * depth_};
    return {all + ((head / heads_ * time_ + first) * heads_ + head % heads_) * depth_,
            heads_ * depth_, transposed, depth_};
  }

  template <class T>
  static Matrix<T> pairs_of(const Pass& pass, T* pairs, const QueryBlock& block,
                            bool transposed = false) {
    return {pairs, pitch(pass, block), transposed, block.keys * pitch(pass, block)};
  }

  /// pairs[j, i] = of_keys[j] · of_queries[i].
  void pair_up(Pass& pass, const QueryBlock& block, const float* of_queries, const float* of_keys,
               float* pairs) const {
    pass.stream().gemm({.m = block.keys,
                        .n = block.steps.count,
                        .k = depth_,
                        .a = rows_of(pass, of_keys, block, 0),
                        .b = rows_of(pass, of_queries, block, block.steps.first, true),
                        .c = pairs_of(pass, pairs, block),
                        .batch = block.heads.count});
  }

  /// of_queries[i] = Σ pairs[j, i]·of_keys[j].
  void gather(Pass& pass, const QueryBlock& block, const float* pairs, const float* of_keys,
              float* of_queries) const {
    pass.stream().gemm({.m = block.steps.count,
                        .n = depth_,
                        .k = block.keys,
                        .a = pairs_of(pass, pairs, block, true),
                        .b = rows_of(pass, of_keys, block, 0),
                        .c = rows_of(pass, of_queries, block, block.steps.first),
                        .batch = block.heads.count});
  }

  /// of_keys[j] = Σ pairs[j, i]·of_queries[i], over this block and those before it.
  void spread(Pass& pass, const QueryBlock& block, const float* pairs, const float* of_queries,
              float* of_keys) const {
    pass.stream().gemm({.m = block.keys,
                        .n = depth_,
                        .k = block.steps.count,
                        .a = pairs_of(pass, pairs, block),
                        .b = rows_of(pass, of_queries, block, block.steps.first),
                        .c = rows_of(pass, of_keys, block, 0),
                        .accumulate = block.steps.first > 0,
                        .batch = block.heads.count});
  }

  template <template <int> class Kernel, class... Rest>
  void run_on_columns(Pass& pass, const QueryBlock& block, Rest... rest) const {
    const float scale = 1 / std::sqrt(static_cast<float>(depth_));
    const Index width = pitch(pass, block);
    if (copies(pass))
      return pass.run(Kernel<1>{{block.keys, width, scale}, rest...}, {block.heads.count, width});
    pass.run(Kernel<kCpuLanes>{{block.keys, width, scale}, rest...},
             {block.heads.count, width / kCpuLanes});
  }

  void weigh(Pass& pass, const QueryBlock& block, const float* q, const float* k,
             float* weights) const {
    pair_up(pass, block, q, k, weights);
    run_on_columns<ScoreSoftmax>(pass, block, weights,
                                 static_cast<int>(causal_ ? block.steps.first : time_));
  }

  Values inputs_;
  Value y_;
  /// `depth_` is the channels of one head.
  Index time_, heads_, depth_, count_;
  bool causal_;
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
  void forward(Pass& pass) const {
    pass.run(RowSoftmax{pass.read(x), pass.write(y), width()}, y.count() / width());
  }
  void backward(Pass& pass) const {
    pass.run(RowSoftmaxBackward{pass.read(y), pass.gradient(y), pass.input_gradient(x), width()},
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
  queries.graph().add(Attention(rows, y, o), rows, {y});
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
