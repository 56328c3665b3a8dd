// A static graph of operations on tensors of known shape, for one shard. Models and losses build
// it; `Plan` derives its backward pass and lays out its memory.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/length.h"
#include "graph/parameters.h"

namespace tutti {

class Graph;
class Pass;
class Stream;
struct Translation;

/// Activations are floats. Statistics and loss terms are doubles.
enum class Type { Float, Double };

/// A tensor in a graph.
class Value {
 public:
  Value(Graph& graph, int id) : graph_(&graph), id_(id) {}

  Graph& graph() const { return *graph_; }
  int id() const { return id_; }
  Shape shape() const;
  Index rank() const;
  Type type() const;
  /// A negative axis counts from the last.
  Index extent(int axis) const;
  /// The same as a number from 0. Throws an InputError if there is no such axis.
  Index axis(Index number) const;
  /// Whether the second axis is a signal's time, whose length may be any: [examples, time, ...,
  /// channels].
  bool has_time() const;
  /// Of the second axis.
  Length length() const;
  /// Whether it follows from parameters and constants alone.
  bool is_static() const;
  Index count() const;
  /// In any phase. A backward pass asks its Pass instead.
  bool needs_gradient() const;

 private:
  Graph* graph_;
  int id_;
};

/// Both passes are first run without a device, to learn which memory they touch, so each must make
/// the same calls on its Pass every time.
class Op {
 public:
  virtual ~Op() = default;
  virtual const char* name() const = 0;
  virtual void forward(Pass& pass) const = 0;
  virtual void backward(Pass& pass) const = 0;
};

class Graph {
 public:
  /// `Translatable` is inference that also records what a stream or an ONNX file is made from.
  enum class Mode { Inference, Training, Translatable };
  enum class Source { Operation, Input, Constant, Parameter, Gathered };

  struct Tensor {
    Shape shape;
    Type type = Type::Float;
    Source source = Source::Operation;
    /// The node that writes it, or its place among inputs, constants or parameters.
    int index = -1;
    /// The tensor whose memory it shares, or -1.
    int view_of = -1;
    bool has_time = false;
    bool is_static = false;
    /// A bit for each phase whose parameters it depends on.
    unsigned gradient_phases = 0;
    bool kept = false;
    bool gradient_kept = false;
    std::shared_ptr<const Translation> translation;
  };

  struct Node {
    std::unique_ptr<const Op> op;
    std::vector<Value> inputs;
    std::vector<Value> outputs;
  };

  /// Each of the `phases` has its own parameters, objective and backward pass. They share the
  /// forward pass, so an operation that lies in several must leave its tensors as they are.
  explicit Graph(Mode mode, int phases = 1) : mode_(mode), phases_(phases) {}
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  /// Fed afresh for each run, in the order of these calls.
  Value input(Shape shape);
  /// An input whose gradient can be read after a run.
  Value differentiable_input(Shape shape);
  /// Without a shape, it has one axis.
  Value constant(std::vector<float> values, Shape shape = {});
  /// An input of [examples, 2] from which random layers draw. Training needs it before the first.
  void declare_random_keys(Index examples) { random_keys_ = input({examples, 2}); }
  Value random_keys() const { return random_keys_.value(); }
  int next_random_layer() { return random_layers_++; }

  /// Later parameters are frozen if their names match one of these shell patterns.
  void freeze(std::vector<std::string> patterns) { frozen_ = std::move(patterns); }
  /// Later parameters belong to the next phase.
  void begin_phase();
  int phases() const { return phases_; }
  /// In training mode, it needs a gradient if it is learnt.
  Value parameter(Parameter parameter);
  const Parameter& parameter_of(Value value) const {
    return parameters_.all()[tensors_[value.id()].index];
  }

  /// An output for the next node.
  Value tensor(Shape shape, Type type = Type::Float);
  /// The same in the memory of `x`, for a node that writes nothing.
  Value view(Value x, Shape shape);
  /// An output has time if an input has, unless this says otherwise.
  void set_time(Value value, bool has_time) { tensors_[value.id()].has_time = has_time; }
  /// An output of `width` doubles for each shard. The node that reads it sees those of all shards,
  /// so a sync point lies between the two. If whatever follows is the same on every shard, its
  /// gradient has one shard's width; if not, each fills its own slot, behind another sync point.
  Value all_gather(Index width);

  /// Adds a node. `T` has `kName`, `forward(Pass&)` and `backward(Pass&)`. Nodes that no kept value
  /// depends on never run.
  template <class T>
  void add(T op, std::vector<Value> inputs, std::vector<Value> outputs) {
    add_node({std::make_unique<Erased<T>>(std::move(op)), std::move(inputs), std::move(outputs)});
  }

  /// The operation that gave `value`, if it is a `T`. This lets an operation fuse with the last.
  template <class T>
  const T* producer(Value value) const {
    const auto* erased = dynamic_cast<const Erased<T>*>(producing_op(value));
    return erased != nullptr ? &erased->op : nullptr;
  }

  /// Makes `value` readable after a run.
  void keep(Value value);
  /// Keeps `objective`, and starts each backward pass at its node, which must seed the gradients.
  void minimise(Value objective);

  /// Whole numbers as doubles [examples, ...], which training sums exactly over all examples.
  void tally(Value counts);
  const std::optional<Value>& counts() const { return counts_; }

  /// Whether batch norm takes its statistics from all shards, at a sync point, or from this one.
  void sync_batch_norm(bool sync) { syncs_batch_norm_ = sync; }
  bool syncs_batch_norm() const { return syncs_batch_norm_; }

  /// Changes statistics among the `weights` by the `slots` of a all-gather buffer, once a step is
  /// accepted. Fusion may leave several effects on one `statistic`; only the first that runs
  /// counts.
  struct Effect {
    using Apply = std::function<void(Stream&, const double* slots, Index shards, float* weights)>;
    Value statistic;
    Value gathered;
    Apply apply;
  };
  void on_accept(Effect effect) { effects_.push_back(std::move(effect)); }
  const std::vector<Effect>& effects() const { return effects_; }

  /// For translation.h and length.h, which are the way to these three.
  void describe(Value value, std::shared_ptr<const Translation> translation) {
    tensors_[value.id()].translation = std::move(translation);
  }
  Length length(const LengthTerm& term, Index value);
  const std::vector<LengthTerm>& terms() const { return terms_; }

  bool is_training() const { return mode_ == Mode::Training; }
  bool is_translatable() const { return mode_ == Mode::Translatable; }
  const std::vector<Tensor>& tensors() const { return tensors_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<std::vector<float>>& constants() const { return constants_; }
  const ParameterLayout& parameters() const { return parameters_; }
  int input_count() const { return input_count_; }
  /// -1 without a backward pass.
  int objective_node() const { return objective_node_; }

 private:
  template <class T>
  struct Erased final : Op {
    explicit Erased(T wrapped) : op(std::move(wrapped)) {}
    const char* name() const override { return T::kName; }
    void forward(Pass& pass) const override { op.forward(pass); }
    void backward(Pass& pass) const override { op.backward(pass); }
    T op;
  };

  Value add_tensor(Tensor tensor);
  void add_node(Node node);
  const Op* producing_op(Value value) const;

  Mode mode_;
  int phases_;
  int phase_ = 0;
  std::vector<Tensor> tensors_;
  std::vector<Node> nodes_;
  std::vector<std::vector<float>> constants_;
  ParameterLayout parameters_;
  std::vector<std::string> frozen_;
  std::vector<Effect> effects_;
  std::vector<LengthTerm> terms_;
  std::optional<Value> random_keys_;
  std::optional<Value> counts_;
  bool syncs_batch_norm_ = true;
  int random_layers_ = 0;
  int input_count_ = 0;
  int objective_node_ = -1;
};

/// Throws unless the shapes of an operation's inputs `fit`.
void expect_shapes(bool fit, const char* operation, std::initializer_list<Value> inputs);

}  // namespace tutti
