// Runs a model on one example of any length, at the model's rate, in bounded memory.
#pragma once

#include "infer/enhancer.h"

namespace tutti::infer {

/// The longest of a few lengths for which one pass of the model stays well under 500 MB. It depends
/// on the model alone, so that the result is the same on every machine.
double default_chunk_seconds(const models::Model& model, Index rate);

/// A signal that fits in one chunk goes through whole. A longer one is streamed if the model allows
/// that, and otherwise cut into overlapping chunks, whose outputs are cross-faded.
class Chunker {
 public:
  /// With a `chunk` of 0 it streams from the start.
  Chunker(Enhancer& enhancer, Index chunk, const StreamOptions& options);

  /// As for a stream, if it is one from the start.
  void prepare(Index frames) { stream_->prepare(frames); }

  /// Gives what is ready, aligned with the input. It lasts until the next call.
  const Channels& push(const Channels& input);
  Channels finish();

  /// In samples, once it streams.
  Index latency() const { return stream_ ? stream_->latency() : chunk_; }

 private:
  /// Fades in from the chunk before.
  Channels run_chunk(Index length);

  Enhancer& enhancer_;
  Index chunk_;
  Index overlap_;
  StreamOptions options_;
  std::unique_ptr<ModelStream> stream_;
  Channels waiting_;
  /// The last chunk's output over the overlap; empty before the first.
  Channels tail_;
  Channels ready_;
};

}  // namespace tutti::infer
