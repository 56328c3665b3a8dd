// Turns a model's graph into one that takes a signal block by block, with all that it remembers as
// inputs and outputs. Each operation's translation builds its own part, with the tools here.
#pragma once

#include <map>

#include "device/problems.h"
#include "graph/translation.h"
#include "ops/stream/splice.h"

namespace tutti::ops {

/// One pass of a stream, for one example. Its delay and its state do not depend on the block's
/// size.
struct BlockGraph {
  /// It is [1, frames, ..., channels], and starts as zeros.
  struct State {
    Value before;
    Value after;
  };

  std::unique_ptr<Graph> graph;
  Value input;
  /// Silent outside the signal.
  Value output;
  /// In samples, from the input to the output.
  Index delay = 0;
  std::vector<State> states;
  std::vector<Edges> edges;
  /// If the model needs the deviation of the whole signal, and that is known: an input
  /// [1, time, 1] that holds it for each sample.
  std::optional<Value> deviation;
};

/// The next two take the ends of a translatable graph.
///
/// Every block must be a multiple of this. Throws an InputError with the reason if there is none.
Index least_block(Value input, Value output);
BlockGraph make_block_graph(Value input, Value output, Index block, bool knows_deviation = false);

class Streaming {
 public:
  Streaming(Value input, Index block, bool knows_deviation);
  BlockGraph translate(Value output) &&;

  /// These three give the stream's counterpart of something in the model's graph.
  Flow flow(Value sequence) const { return flows_.at(sequence.id()); }
  Value parameter(Value original) { return statics_.of(original); }
  Length length(Length original);

  /// Gives `apply` the counterparts of `inputs`, with the sequences among them delayed alike.
  Flow frame_by_frame(const Values& inputs, const std::function<Value(const Values&)>& apply);

  /// Prepares for windows along `axis`, whose length is not used. The result has their delay and
  /// length, but its block holds the frames that they cover, padding included.
  Flow windows(const Flow& x, const Axis& axis, float fill = 0);
  /// The last `frames` of earlier blocks, and then this one, with zeros outside the sequence.
  Value with_history(const Flow& x, Index frames) { return recall(x, frames, 0, 0.0F); }
  Flow delayed(const Flow& x, Index frames);
  /// With `fill` outside the sequence.
  Value confined(const Flow& x, float fill) { return recall(x, 0, 0, fill); }
  /// The place in its sequence of a block's first frame.
  Length start(const Flow& x) const;

  /// For an operation that keeps its own state.
  /// Its other axes are those of `like`.
  Value state(Index frames, Value like, Index channels) const;
  void carry(Value state, Value next) { pass_.states.push_back({state, next}); }

  /// Of the whole input; empty if the stream is live.
  std::optional<Value> known_deviation();

 private:
  Value recall(const Flow& x, Index history, Index back, std::optional<float> fill);

  BlockGraph pass_;
  bool knows_deviation_;
  Length position_;
  Length signal_;
  StaticCopies statics_;
  std::map<int, Flow> flows_;
};

/// Describes an operation that takes each frame by itself. `apply` is the operation again.
Value framewise(Value y, Values inputs, Translation::Apply apply, Translation::OnnxRule onnx);

/// The same, unless `reason` is not null: then it cannot stream, since it works across time.
Value framewise_unless(const char* reason, Value y, Values inputs, Translation::Apply apply,
                       Translation::OnnxRule onnx);
/// The rule of an operation that cannot stream. `reason` completes "the model cannot stream: ".
Translation::StreamRule cannot_stream(const char* reason);

}  // namespace tutti::ops
