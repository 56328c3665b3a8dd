// Plans by tracing: each pass of each operation runs once against a stream that does nothing, and
// the tensors that it asks for give the lifetimes and the flow of gradients.
#include "graph/plan.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "graph/arena.h"
#include "graph/gradient_kernels.h"
#include "graph/pass.h"
#include "graph/schedule.h"

namespace tutti {
namespace {

class IdleStream final : public Stream {
 public:
  explicit IdleStream(Plan& plan) : plan_(plan) {}

  void write(void*, const void*, Index) override {}
  void read(void*, const void*, Index) override {}
  void feed(std::span<const Upload>) override {}
  void copy(void*, const void*, Index) override {}
  void zero(void*, Index) override {}
  void launch(const KernelCall&) override {}
  void gemm(const Gemm& product) override {
    plan_.steps.back().flops += product.flops();
    plan_.workload.has_products = true;
  }
  void convolve(const ConvolutionPass& pass, const float*, const float*, float*) override {
    plan_.steps.back().flops += pass.flops();
    plan_.workload.add(pass);
  }
  void fft(const Fft& shape, const float*, Complex*) override { plan_.workload.add(shape); }
  void inverse_fft(const Fft& shape, Complex*, float*) override { plan_.workload.add(shape); }
  void compare_stfts(const StftComparison&) override {}

 private:
  Plan& plan_;
};

class Tracer final : public Pass {
 public:
  explicit Tracer(Plan& plan) : plan_(plan), graph_(*plan.graph), idle_(plan) {
    plan_.data.assign(graph_.tensors().size(), -1);
    forget_gradients();
  }

  void trace() {
    std::vector<int> order;
    for (std::vector<int>& stage : schedule_stages(graph_)) {
      if (graph_.is_translatable() && order.empty()) {
        const auto is_static = [&](int node) {
          return graph_.nodes()[node].outputs[0].is_static();
        };
        plan_.static_steps =
            std::stable_partition(stage.begin(), stage.end(), is_static) - stage.begin();
      }
      if (plan_.gathered_size > synced_) end_stretch();
      for (const int node : stage) {
        begin_step(Step::Kind::Forward, node);
        graph_.nodes()[node].op->forward(*this);
        order.push_back(node);
      }
    }
    if (graph_.objective_node() >= 0) trace_backward({order.rbegin(), order.rend()});
    end_stretch();
    hold_inputs_and_results();
  }

  Stream& stream() override { return idle_; }
  const DeviceTraits& traits() const override { return plan_.traits; }
  Index shards() const override { return plan_.shards; }
  int phase() const override { return phase_; }

  void hand_gradient(Value output, Value input) override {
    if (needs_gradient(input)) shares_.emplace_back(input.id(), gradient_block(output));
  }

 private:
  void forget_gradients() {
    plan_.gradients.assign(graph_.tensors().size(), -1);
    passed_.assign(graph_.tensors().size(), false);
  }

  /// The last phase goes first, so that the flat gradient is finished from its end.
  void trace_backward(const std::vector<int>& order) {
    unfinished_ = graph_.parameters().flat_size();
    for (int phase = graph_.phases() - 1; phase >= 0; --phase) {
      phase_ = phase;
      forget_gradients();
      trace_phase(order);
    }
    bucket_ = {0, unfinished_};
  }

  /// Of each tensor, by those nodes.
  std::vector<int> count_uses(const std::vector<int>& nodes) const {
    std::vector<int> uses(graph_.tensors().size());
    for (const int node : nodes) {
      for (const Value input : graph_.nodes()[node].inputs) ++uses[input.id()];
    }
    return uses;
  }

  void trace_phase(const std::vector<int>& order) {
    // A parameter's gradient is complete when the first node that uses it has been passed.
    std::vector<int> uses_left = count_uses(order);
    const std::vector<Parameter>& parameters = graph_.parameters().all();
    std::vector<bool> complete(parameters.size());
    for (std::size_t id = 0; id < uses_left.size(); ++id) {
      const Graph::Tensor& tensor = graph_.tensors()[id];
      if (tensor.source != Graph::Source::Parameter) continue;
      complete[tensor.index] = uses_left[id] == 0 || parameters[tensor.index].phase > phase_;
    }
    std::size_t incomplete = parameters.size();

    for (const int index : order) {
      const Graph::Node& node = graph_.nodes()[index];
      trace_node_backward(index);
      for (const Value input : node.inputs) {
        const Graph::Tensor& tensor = graph_.tensors()[input.id()];
        if (tensor.source != Graph::Source::Parameter || --uses_left[input.id()] > 0) continue;
        if (parameters[tensor.index].phase >= phase_) complete[tensor.index] = true;
        if (plan_.gradients[input.id()] >= 0) accumulate_soon(input.id());
      }
      while (incomplete > 0 && complete[incomplete - 1]) --incomplete;
      if (incomplete > 0 && incomplete < parameters.size()) {
        end_bucket_if_full(parameters[incomplete].range.first);
      }
    }
    accumulate_waiting();
  }

  /// A GPU takes many small parameters in one launch, and the CPU each while it is in the cache.
  void accumulate_soon(int parameter) {
    constexpr Index kGroupBytes = Index{16} << 20;
    waiting_.push_back(parameter);
    Index bytes = 0;
    for (const int id : waiting_) bytes += plan_.blocks[plan_.gradients[id]].bytes;
    if (!plan_.traits.gpu_kernels || waiting_.size() == AccumulateGradients::kMostPieces ||
        bytes >= kGroupBytes) {
      accumulate_waiting();
    }
  }

  void accumulate_waiting() {
    for (const int id : waiting_) {
      begin_step(Step::Kind::Accumulate, id);
      use(plan_.gradients[id]);
      if (id == waiting_.front()) plan_.steps.back().group = static_cast<int>(waiting_.size());
    }
    waiting_.clear();
  }

  void trace_node_backward(int index) {
    const Graph::Node& node = graph_.nodes()[index];
    const auto has_gradient = [&](Value output) { return plan_.gradients[output.id()] >= 0; };
    if (index != graph_.objective_node() && std::ranges::none_of(node.outputs, has_gradient))
      return;
    const auto awaits_sum = [&](Value output) {
      if (!has_gradient(output)) return false;
      const Block& block = plan_.blocks[plan_.gradients[output.id()]];
      return block.home == Block::Home::Gathered && block.offset >= bytes_of<double>(synced_);
    };
    if (std::ranges::any_of(node.outputs, awaits_sum)) end_stretch();
    begin_step(Step::Kind::Backward, index);
    node.op->backward(*this);
    for (const Value output : node.outputs) passed_[output.id()] = true;
    for (const auto& [tensor, share] : std::exchange(shares_, {})) {
      const int so_far = std::exchange(plan_.gradients[tensor], share);
      if (so_far < 0) continue;
      // Not in place: a share that was handed on may belong to another tensor too.
      plan_.gradients[tensor] = new_block(graph_.tensors()[tensor]);
      begin_step(Step::Kind::AddGradients, tensor);
      for (const int block : {so_far, share, plan_.gradients[tensor]}) use(block);
    }
  }

  void end_bucket_if_full(Index first) {
    const Index wanted = plan_.traits.bucket_bytes;
    if (wanted == 0 || bytes_of<std::int64_t>(unfinished_ - first) < wanted) return;
    accumulate_waiting();
    bucket_ = {first, unfinished_ - first};
    unfinished_ = first;
    end_stretch();
  }

  void end_stretch() {
    const Index first = plan_.stretches.empty() ? 0 : plan_.stretches.back().steps.end();
    plan_.stretches.push_back({.steps = {first, std::ssize(plan_.steps) - first},
                               .gathered = {synced_, plan_.gathered_size - synced_},
                               .gradient = std::exchange(bucket_, {})});
    synced_ = plan_.gathered_size;
  }

  /// What is fed lives from before the first step, and what is kept until after the last.
  void hold_inputs_and_results() {
    const auto end = static_cast<int>(plan_.steps.size());
    for (int id = 0; id < std::ssize(graph_.tensors()); ++id) {
      const Graph::Tensor& tensor = graph_.tensors()[id];
      if (tensor.kept) plan_.blocks[data_block(id)].last_step = end;
      if (graph_.is_translatable() && tensor.is_static && plan_.data[id] >= 0) {
        Block& block = plan_.blocks[plan_.data[id]];
        block.first_step = std::min(block.first_step, 0);
        block.last_step = end;
      }
      if (tensor.gradient_kept && plan_.gradients[id] >= 0) {
        plan_.blocks[plan_.gradients[id]].last_step = end;
      }
      const bool fed =
          tensor.source == Graph::Source::Input || tensor.source == Graph::Source::Constant;
      if (!fed || plan_.data[id] < 0) continue;
      plan_.blocks[plan_.data[id]].first_step = -1;
      plan_.workload.fed_bytes += round_up(plan_.blocks[plan_.data[id]].bytes, kAlignment);
    }
    for (int id = 0; id < std::ssize(plan_.blocks); ++id) {
      const Block& block = plan_.blocks[id];
      if (block.home != Block::Home::Arena) continue;
      if (block.first_step >= 0) plan_.steps[block.first_step].born.push_back(id);
      if (block.last_step < end) plan_.steps[block.last_step].dying.push_back(id);
    }
  }

  void* address(Value value, Use how) override {
    if (how == Use::Gradient) return use(gradient_block(value));
    if (how == Use::GradientSoFar) return gradient_so_far(value.id());
    if (how == Use::OwnGradientSlot) {
      return use(plan_.gradients[value.id()] = new_gathered(graph_.tensors()[value.id()]));
    }
    if (how != Use::InputGradient) return use(data_block(value.id()));
    const int share = new_block(graph_.tensors()[value.id()]);
    if (needs_gradient(value)) shares_.emplace_back(value.id(), share);
    return use(share);
  }

  /// Null unless it may be changed in place: a share that was handed on has other readers too.
  void* gradient_so_far(int id) {
    int block = plan_.gradients[id];
    for (int other = 0; other < std::ssize(passed_); ++other) {
      if (other != id && !passed_[other] && plan_.gradients[other] == block) block = -1;
    }
    const auto holds_it = [&](const auto& share) { return share.second == block; };
    if (block < 0 || std::ranges::any_of(shares_, holds_it)) {
      plan_.steps.back().blocks.push_back(-1);
      return nullptr;
    }
    plan_.steps.back().updated.push_back(block);
    return use(block);
  }

  void* scratch_bytes(Index bytes) override { return use(new_block(bytes)); }

  int data_block(int id) {
    if (plan_.data[id] >= 0) return plan_.data[id];
    const Graph::Tensor& tensor = graph_.tensors()[id];
    if (tensor.view_of >= 0) return plan_.data[id] = data_block(tensor.view_of);
    plan_.data[id] =
        tensor.source == Graph::Source::Gathered ? new_gathered(tensor) : new_block(tensor);
    if (tensor.source == Graph::Source::Parameter) {
      Block& block = plan_.blocks.back();
      block.home = Block::Home::Weights;
      block.offset = bytes_of<float>(graph_.parameters().all()[tensor.index].range.first);
    }
    return plan_.data[id];
  }

  int new_gathered(const Graph::Tensor& tensor) {
    const int id = new_block(tensor);
    plan_.blocks[id].home = Block::Home::Gathered;
    plan_.blocks[id].offset = bytes_of<double>(plan_.gathered_size);
    plan_.gathered_size += plan_.shards * element_count(tensor.shape);
    return id;
  }

  int gradient_block(Value output) const {
    const int block = plan_.gradients[output.id()];
    if (block < 0 || passed_[output.id()]) {
      throw Error("{} reads a gradient that nothing gives it",
                  graph_.nodes()[plan_.steps.back().index].op->name());
    }
    return block;
  }

  int new_block(const Graph::Tensor& tensor) {
    const Index count = element_count(tensor.shape);
    return new_block(tensor.type == Type::Float ? bytes_of<float>(count) : bytes_of<double>(count),
                     tensor.type);
  }

  int new_block(Index bytes, std::optional<Type> type = std::nullopt) {
    plan_.blocks.push_back({.bytes = bytes, .type = type});
    return static_cast<int>(plan_.blocks.size()) - 1;
  }

  void begin_step(Step::Kind kind, int index) {
    plan_.steps.push_back({.kind = kind, .index = index, .phase = phase_});
  }

  /// The address is never followed; operations only add offsets to it.
  void* use(int id) {
    Block& block = plan_.blocks[id];
    block.last_step = static_cast<int>(plan_.steps.size()) - 1;
    if (block.first_step < 0) block.first_step = block.last_step;
    plan_.steps.back().blocks.push_back(id);
    return this;
  }

  Plan& plan_;
  const Graph& graph_;
  IdleStream idle_;
  int phase_ = 0;
  /// The tensors and blocks of the gradients that the current step gives.
  std::vector<std::pair<int, int>> shares_;
  /// For each tensor, whether its own node has had its gradient, which nothing then reads again.
  std::vector<bool> passed_;
  /// Parameters whose gradients are complete, but have not been added to the total.
  std::vector<int> waiting_;
  /// How much of the all-gather buffer earlier stretches have summed.
  Index synced_ = 0;
  /// How much of the flat gradient, from its start, is in no bucket yet.
  Index unfinished_ = 0;
  Range bucket_;
};

}  // namespace

const char* name_of(const Graph& graph, const Step& step) {
  if (step.kind == Step::Kind::AddGradients) return "add_gradients";
  return step.kind == Step::Kind::Accumulate ? "accumulate" : graph.nodes()[step.index].op->name();
}

Plan make_plan(std::unique_ptr<const Graph> graph, const DeviceTraits& traits, Index shards) {
  Plan plan{.graph = std::move(graph), .traits = traits, .shards = shards};
  Tracer(plan).trace();
  plan.arena_bytes = pack_arena(plan.blocks);
  return plan;
}

}  // namespace tutti
