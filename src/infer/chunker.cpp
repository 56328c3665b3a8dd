#include "infer/chunker.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "graph/plan.h"

namespace tutti::infer {

double default_chunk_seconds(const models::Model& model, Index rate) {
  constexpr Index kMebibyte = Index{1} << 20;
  const Index weights = bytes_of<float>(model.parameters().flat_size());
  const Index budget = std::max(288 * kMebibyte - weights, 112 * kMebibyte);
  for (const Index seconds : {30, 20, 15, 10, 8, 6, 4, 2}) {
    if (static_cast<double>(seconds) <= model.least_chunk_seconds()) break;
    auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
    graph->keep(model.build(graph->input({1, seconds * rate, model.signature().outputs})));
    const Plan plan = make_plan(std::move(graph), {.tile_bytes = 32 << 10}, 1);
    if (plan.arena_bytes <= budget) return static_cast<double>(seconds);
  }
  return model.least_chunk_seconds();
}

Chunker::Chunker(Enhancer& enhancer, Index chunk, const StreamOptions& options)
    : enhancer_(enhancer),
      chunk_(chunk),
      overlap_(std::min(chunk / 4, enhancer.sample_rate())),
      options_(options),
      stream_(chunk == 0 ? enhancer.stream(options) : nullptr),
      waiting_(enhancer.channels().count) {}

Channels Chunker::run_chunk(Index length) {
  Channels chunk(waiting_.size());
  for (std::size_t c = 0; c < chunk.size(); ++c) {
    chunk[c].assign(waiting_[c].begin(), waiting_[c].begin() + length);
  }
  chunk = enhancer_.run(chunk);
  // The two estimate the same signal, so it is their amplitudes that must add up to one.
  for (std::size_t c = 0; c < tail_.size(); ++c) {
    for (Index t = 0; t < overlap_; ++t) {
      const double rise = std::sin(std::numbers::pi * (t + 0.5) / (2.0 * overlap_));
      chunk[c][t] = std::lerp(tail_[c][t], chunk[c][t], static_cast<float>(rise * rise));
    }
  }
  return chunk;
}

const Channels& Chunker::push(const Channels& input) {
  if (stream_) return stream_->push(input);
  append_frames(waiting_, input);
  if (frames_in(waiting_) > chunk_ && tail_.empty() && !enhancer_.why_not_streamable()) {
    stream_ = enhancer_.stream(options_);
    return stream_->push(std::exchange(waiting_, {}));
  }
  ready_ = Channels(waiting_.size());
  while (frames_in(waiting_) > chunk_) {
    tail_ = run_chunk(chunk_);
    append_frames(ready_, take_frames(tail_, chunk_ - overlap_));
    drop_frames(waiting_, chunk_ - overlap_);
  }
  return ready_;
}

Channels Chunker::finish() { return stream_ ? stream_->finish() : run_chunk(frames_in(waiting_)); }

}  // namespace tutti::infer
