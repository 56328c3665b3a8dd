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
      deviation_(options.deviation) {
  for (const ops::BlockGraph::State& state : pass_.states)
    states_.emplace_back(state.before.count());
}

data::Channels ModelStream::push(const data::Channels& input) {
  const data::Samples samples = data::interleaved(input);
  waiting_.insert(waiting_.end(), samples.begin(), samples.end());
  length_ += std::ssize(samples) / channels_;
  data::Samples ready;
  Index taken = 0;
  for (; length_ - position_ >= block_; taken += block_ * channels_) {
    run_pass(std::span(waiting_).subspan(taken), ready);
  }
  waiting_.erase(waiting_.begin(), waiting_.begin() + taken);
  return data::separated(ready, channels_);
}

data::Channels ModelStream::finish() {
  data::Samples ready;
  while (length_ > 0 && position_ < length_ + pass_.delay) {
    // What is left may be far shorter than a large block.
    const Index rest = round_up(length_ + pass_.delay - position_, least_block_);
    if (rest < pass_.input.extent(1)) {
      pass_ = ops::make_block_graph(input_, output_, rest, deviation_.has_value());
    }
    waiting_.resize(pass_.input.count());
    run_pass(waiting_, ready);
    waiting_.clear();
  }
  return data::separated(ready, channels_);
}

void ModelStream::run_pass(std::span<const float> samples, data::Samples& ready) {
  samples = samples.first(pass_.input.count());
  const Graph& graph = pass_.input.graph();
  std::vector<data::Samples> inputs(graph.input_count());
  const auto slot = [&](Value input) -> data::Samples& {
    return inputs[graph.tensors()[input.id()].index];
  };
  slot(pass_.input).assign(samples.begin(), samples.end());
  if (pass_.deviation)
    slot(*pass_.deviation) = data::Samples(pass_.deviation->count(), deviation_.value_or(0));
  const LengthValues lengths(graph, position_, length_);
  for (const ops::Edges& edges : pass_.edges) slot(edges.input) = edges.feed(lengths);
  for (std::size_t i = 0; i < states_.size(); ++i) slot(pass_.states[i].before).swap(states_[i]);

  // The evaluator takes a graph over at its first run.
  if (pass_.graph) {
    evaluator_.run(std::move(pass_.graph), inputs);
  } else {
    evaluator_.run_again(inputs);
  }
  for (std::size_t i = 0; i < states_.size(); ++i) {
    states_[i] = evaluator_.read(pass_.states[i].after);
  }
  const data::Samples output = evaluator_.read(pass_.output);
  const Index frames = pass_.output.extent(1);
  const auto place_of = [&](Index sample) {
    return output.begin() +
           std::clamp<Index>(sample + pass_.delay - position_, 0, frames) * channels_;
  };
  ready.insert(ready.end(), place_of(0), place_of(length_));
  position_ += frames;
}

}  // namespace tutti::infer
