// Runs a waveform model on a signal as it arrives, in bounded memory.
#pragma once

#include "graph/evaluator.h"
#include "models/model.h"
#include "ops/stream/streaming.h"
#include "sound/samples.h"

namespace tutti::infer {

struct StreamOptions {
  /// The samples that one pass of the graph takes, rounded up to what the model allows; 0 for the
  /// least latency. The output does not depend on it, but for rounding.
  Index block = 0;
  /// Of the whole signal's channel mean, for a model that divides by it; the output then equals
  /// the offline one. Without it, the stream guesses.
  std::optional<float> deviation;
  /// Takes only ways of working that allocate nothing, which may change the rounding.
  bool real_time = false;
};

/// Completes "the model cannot stream: "; nothing if it can.
std::optional<std::string> why_not_streamable(const models::Model& model);

class ModelStream {
 public:
  /// The device and the weights on it must outlive the stream.
  ModelStream(const models::Model& model, Device& device, float* weights,
              const StreamOptions& options);

  /// The worst case, in samples: the block and the look-ahead.
  Index latency() const { return block_ + pass_.delay; }

  /// For a `real_time` stream, before the first push: none of up to that many frames will allocate.
  void prepare(Index frames);

  /// Takes any length, and gives what is ready, aligned with the input. It lasts until the next
  /// call.
  const Channels& push(const Channels& input);
  /// Gives the rest, so that as many samples came out as went in. Nothing may follow.
  const Channels& finish();

 private:
  Samples& fed(Value input);
  void make_room();
  /// Runs the graph on the block that has been fed, and changes no state.
  void evaluate();
  /// Goes on to the next block, and adds this one's result to what is ready.
  void run_pass();

  Graph whole_{Graph::Mode::Translatable};
  Value input_;
  Value output_;
  Index channels_;
  Index least_block_;
  Index block_;
  ops::BlockGraph pass_;
  Evaluator evaluator_;

  /// The graph's inputs. They hold the states, and the block as far as it has come.
  std::vector<Samples> inputs_;
  LengthValues lengths_;
  Samples result_;
  Channels ready_;
  /// The samples that passes have taken, and those that have been pushed.
  Index position_ = 0;
  Index length_ = 0;

  std::optional<float> deviation_;
};

}  // namespace tutti::infer
