#include "graph/execution.h"

#include <utility>

#include "core/error.h"
#include "core/heartbeat.h"
#include "graph/gradient_kernels.h"
#include "graph/pass.h"

namespace tutti {
namespace {

bool is_fed(const Plan& plan, std::size_t tensor) {
  const Graph::Source source = plan.graph->tensors()[tensor].source;
  return plan.data[tensor] >= 0 &&
         (source == Graph::Source::Input || source == Graph::Source::Constant);
}

}  // namespace

/// Hands an operation the blocks that it asked for when it was traced, in the same order.
class Execution::StepPass final : public Pass {
 public:
  StepPass(const Execution& execution, const Step& step) : execution_(execution), step_(step) {}

  Stream& stream() override { return execution_.stream_; }
  const DeviceTraits& traits() const override { return execution_.plan_.traits; }
  Index shards() const override { return execution_.plan_.shards; }
  int phase() const override { return step_.phase; }
  void hand_gradient(Value /*output*/, Value /*input*/) override {}

 private:
  void* address(Value value, Use use) override {
    const bool own = use == Use::OwnSlot || use == Use::OwnGradientSlot;
    const Index slot = own ? execution_.memory_.shard * value.count() : 0;
    return next() + bytes_of<double>(slot);
  }
  void* scratch_bytes(Index /*bytes*/) override { return next(); }
  std::byte* next() {
    const int block = step_.blocks.at(asked_++);
    return block < 0 ? nullptr : execution_.address(block);
  }

  const Execution& execution_;
  const Step& step_;
  std::size_t asked_ = 0;
};

void Execution::feed(std::span<const std::vector<float>> inputs) const {
  const Graph& graph = *plan_.graph;
  if (std::ssize(inputs) != graph.input_count()) {
    throw Error("the graph has {} inputs but was fed {}", graph.input_count(), inputs.size());
  }
  uploads_.clear();
  for (std::size_t id = 0; id < graph.tensors().size(); ++id) {
    const Graph::Tensor& tensor = graph.tensors()[id];
    if (!is_fed(plan_, id)) continue;
    const bool is_input = tensor.source == Graph::Source::Input;
    const auto& values = is_input ? inputs[tensor.index] : graph.constants()[tensor.index];
    if (std::ssize(values) != element_count(tensor.shape)) {
      throw Error("an input of shape {} was fed {} values", to_text(tensor.shape), values.size());
    }
    uploads_.push_back(
        {address(plan_.data[id]), values.data(), bytes_of<float>(std::ssize(values))});
    stream_.claim(uploads_.back().to, uploads_.back().bytes);
  }
  stream_.feed(uploads_);
}

void Execution::feed_from_device(std::span<const float* const> inputs,
                                 std::span<const float* const> constants) const {
  const Graph& graph = *plan_.graph;
  for (std::size_t id = 0; id < graph.tensors().size(); ++id) {
    const Graph::Tensor& tensor = graph.tensors()[id];
    if (!is_fed(plan_, id)) continue;
    const bool is_input = tensor.source == Graph::Source::Input;
    const Index bytes = bytes_of<float>(element_count(tensor.shape));
    stream_.claim(address(plan_.data[id]), bytes);
    stream_.copy(address(plan_.data[id]), (is_input ? inputs : constants)[tensor.index], bytes);
  }
}

void Execution::run(const Stretch& stretch, StepWatcher* watcher) const {
  for (Index i = stretch.steps.first; i < stretch.steps.end(); ++i) {
    const Step& step = plan_.steps[i];
    for (const int block : step.born) stream_.claim(address(block), plan_.blocks[block].bytes);
    if (watcher != nullptr) watcher->before(*this, i);
    run_step(step);
    if (watcher != nullptr) watcher->after(*this, i);
    beat();
    for (const int block : step.dying) stream_.release(address(block), plan_.blocks[block].bytes);
  }
}

const void* Execution::gradient(Value input) const {
  const int block = plan_.gradients[input.id()];
  if (block < 0) throw Error("the objective does not depend on this input");
  return address(block);
}

std::byte* Execution::address(int block) const {
  const Block& place = plan_.blocks[block];
  switch (place.home) {
    case Block::Home::Weights:
      return reinterpret_cast<std::byte*>(memory_.weights) + place.offset;
    case Block::Home::Gathered:
      return reinterpret_cast<std::byte*>(memory_.gathered) + place.offset;
    case Block::Home::Arena:
      break;
  }
  return memory_.arena + place.offset;
}

void Execution::run_step(const Step& step) const {
  const Label label(stream_, name_of(*plan_.graph, step));
  if (step.kind == Step::Kind::AddGradients) return add_gradients(step);
  if (step.kind == Step::Kind::Accumulate) return accumulate(std::span(&step, step.group));
  const Op& op = *plan_.graph->nodes()[step.index].op;
  StepPass pass(*this, step);
  if (step.kind == Step::Kind::Forward) {
    op.forward(pass);
  } else {
    op.backward(pass);
  }
}

void Execution::add_gradients(const Step& step) const {
  const Graph::Tensor& tensor = plan_.graph->tensors()[step.index];
  const auto add = [&]<class Kernel, class T>(Kernel /*kernel*/, T /*type*/) {
    const auto block = [&](int i) { return reinterpret_cast<T*>(address(step.blocks[i])); };
    launch(stream_, Kernel{block(0), block(1), block(2)}, element_count(tensor.shape));
  };
  if (tensor.type == Type::Float) {
    add(AddFloats{}, 0.0F);
  } else {
    add(AddDoubles{}, 0.0);
  }
}

void Execution::accumulate(std::span<const Step> group) const {
  constexpr Index kRow = AccumulateGradients::kRow;
  const GradientSink& sink = memory_.gradient;
  AccumulateGradients kernel{
      .limit = sink.limit, .shard_faults = sink.shard_faults, .gain = sink.gain};
  Index rows = 0;
  const auto run = [&] {
    launch(stream_, kernel, std::exchange(rows, 0));
    kernel.piece_count = 0;
  };
  for (const Step& step : group) {
    const int parameter = plan_.graph->tensors()[step.index].index;
    const Range range = plan_.graph->parameters().all()[parameter].range;
    const auto* gradient = reinterpret_cast<const float*>(address(step.blocks[0]));
    const auto add = [&](Range part) {
      kernel.pieces.at(kernel.piece_count++) = {
          gradient + part.first, sink.total + range.first + part.first,
          sink.parameter_faults + parameter, part.count, rows};
      rows += ceil_div(part.count, kRow);
    };
    if (sink.locks.empty()) {
      add({0, range.count});
      continue;
    }
    // Shards reach a parameter at about the same time, so each starts at another piece.
    constexpr Index kPiece = 8 * kRow;
    const Index pieces = ceil_div(range.count, kPiece);
    for (Index i = 0; i < pieces; ++i) {
      const Index piece = (i + memory_.shard * pieces / plan_.shards) % pieces;
      add({piece * kPiece, std::min(kPiece, range.count - piece * kPiece)});
      const std::lock_guard lock(sink.locks[(parameter + piece) % std::ssize(sink.locks)]);
      run();
    }
  }
  run();
}

}  // namespace tutti
