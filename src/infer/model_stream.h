// Runs a waveform model on a signal as it arrives, in bounded memory.
#pragma once

#include "data/audio/channels.h"
#include "graph/evaluator.h"
#include "models/model.h"
#include "ops/stream/streaming.h"

namespace tutti::infer {

struct StreamOptions {
  /// The samples that one pass of the graph takes, rounded up to what the model allows; 0 for the
  /// least latency. The output does not depend on it, but for rounding.
  Index block = 0;
  /// Of the whole signal's channel mean, for a model that divides by it; the output then equals
  /// the offline one. Without it, the stream guesses.
  std::optional<float> deviation;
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

  /// Takes any length, and gives what is ready, aligned with the input.
  data::Channels push(const data::Channels& input);
  /// Gives the rest, so that as many samples came out as went in. Nothing may follow.
  data::Channels finish();

 private:
  /// Takes a block from the front of `samples`, and adds its result to `ready`.
  void run_pass(std::span<const float> samples, data::Samples& ready);

  Graph whole_{Graph::Mode::Translatable};
  Value input_;
  Value output_;
  Index channels_;
  Index least_block_;
  Index block_;
  ops::BlockGraph pass_;
  Evaluator evaluator_;

  std::vector<data::Samples> states_;
  /// Interleaved, and less than a block between calls.
  data::Samples waiting_;
  /// The samples that passes have taken, and those that have been pushed.
  Index position_ = 0;
  Index length_ = 0;

  std::optional<float> deviation_;
};

}  // namespace tutti::infer
