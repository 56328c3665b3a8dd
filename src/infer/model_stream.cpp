#include "infer/model_stream.h"

#include <algorithm>

#include "core/error.h"

namespace tutti::infer {
namespace {

Value input_for(const models::Model& model, Graph& graph) {
  return graph.input({1, 1, model.signature().outputs});
}

Index checked_least_block(Value input, Value output) {
  try {
    return ops::least_block(input, output);
  } catch (const InputError& reason) {
    throw InputError("the model cannot stream: {}", reason.what());
  }
}

}  // namespace

std::optional<std::string> why_not_streamable(const models::Model& model) {
  Graph graph(Graph::Mode::Translatable);
  const Value input = input_for(model, graph);
  const Value output = model.build(input);
  try {
    ops::least_block(input, output);
  } catch (const InputError& reason) {
    return reason.what();
  }
  return std::nullopt;
}

ModelStream::ModelStream(const models::Model& model, Device& device, float* weights,
                         const StreamOptions& options)
    : input_(input_for(model, whole_)),
      output_(model.build(input_)),
      channels_(input_.extent(2)),
      least_block_(checked_least_block(input_, output_)),
      block_(round_up(std::max<Index>(options.block, 1), least_block_)),
      pass_(ops::make_block_graph(input_, output_, block_, options.deviation.has_value())),
      evaluator_(device, weights),
      ready_(channels_),
      deviation_(options.deviation) {
  if (options.real_time) evaluator_.expect_real_time();
  make_room();
}

Samples& ModelStream::fed(Value input) {
  return inputs_[input.graph().tensors()[input.id()].index];
}

void ModelStream::make_room() {
  inputs_.assign(pass_.input.graph().input_count(), {});
  fed(pass_.input).resize(pass_.input.count());
  if (pass_.deviation)
    fed(*pass_.deviation).assign(pass_.deviation->count(), deviation_.value_or(0));
  for (const ops::Edges& edges : pass_.edges) fed(edges.input).resize(edges.input.count());
  for (const auto& state : pass_.states) fed(state.before).resize(state.before.count());
  result_.resize(pass_.output.count());
}

void ModelStream::prepare(Index frames) {
  reserve_frames(ready_, frames + block_);
  evaluate();
}

const Channels& ModelStream::push(const Channels& input) {
  clear_frames(ready_);
  const Index start = length_;
  length_ += frames_in(input);
  for (Index next = start; next < length_;) {
    const Index end = std::min(position_ + block_, length_);
    Samples& block = fed(pass_.input);
    for (Index c = 0; c < channels_; ++c) {
      for (Index t = next; t < end; ++t)
        block[(t - position_) * channels_ + c] = input[c][t - start];
    }
    next = end;
    if (end == position_ + block_) run_pass();
  }
  return ready_;
}

const Channels& ModelStream::finish() {
  clear_frames(ready_);
  while (length_ > 0 && position_ < length_ + pass_.delay) {
    Samples block = std::move(fed(pass_.input));
    block.resize(std::max<Index>(length_ - position_, 0) * channels_);
    // What is left may be far shorter than a large block.
    const Index rest = round_up(length_ + pass_.delay - position_, least_block_);
    if (rest < pass_.input.extent(1)) {
      std::vector<Samples> states;
      states.reserve(pass_.states.size());
      for (const auto& state : pass_.states) states.push_back(std::move(fed(state.before)));
      pass_ = ops::make_block_graph(input_, output_, rest, deviation_.has_value());
      make_room();
      for (std::size_t i = 0; i < states.size(); ++i) fed(pass_.states[i].before).swap(states[i]);
    }
    block.resize(pass_.input.count());
    fed(pass_.input) = std::move(block);
    run_pass();
  }
  return ready_;
}

void ModelStream::evaluate() {
  lengths_.work_out(pass_.input.graph(), position_, length_);
  for (const ops::Edges& edges : pass_.edges) {
    std::ranges::copy(edges.feed(lengths_), fed(edges.input).begin());
  }
  // The evaluator takes a graph over at its first run.
  if (pass_.graph) {
    evaluator_.run(std::move(pass_.graph), inputs_);
  } else {
    evaluator_.run_again(inputs_);
  }
}

void ModelStream::run_pass() {
  evaluate();
  for (const auto& state : pass_.states)
    evaluator_.read_into(state.after, fed(state.before).data());
  evaluator_.read_into(pass_.output, result_.data());
  const Index frames = pass_.output.extent(1);
  const auto place_of = [&](Index sample) {
    return std::clamp<Index>(sample + pass_.delay - position_, 0, frames);
  };
  for (Index c = 0; c < channels_; ++c) {
    for (Index t = place_of(0); t < place_of(length_); ++t) {
      ready_[c].push_back(result_[t * channels_ + c]);
    }
  }
  position_ += frames;
}

}  // namespace tutti::infer
