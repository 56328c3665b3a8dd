#include "graph/graph.h"

#include <algorithm>

#include "core/error.h"

namespace tutti {

Shape Value::shape() const { return graph_->tensors()[id_].shape; }

Index Value::extent(int axis) const {
  const Shape& shape = graph_->tensors()[id_].shape;
  return shape.at(axis < 0 ? std::ssize(shape) + axis : axis);
}

Index Value::rank() const { return std::ssize(graph_->tensors()[id_].shape); }

Type Value::type() const { return graph_->tensors()[id_].type; }

Index Value::axis(Index number) const {
  if (number < -rank() || number >= rank())
    throw InputError("{} has no axis {}", to_text(shape()), number);
  return number < 0 ? number + rank() : number;
}

bool Value::has_time() const { return graph_->tensors()[id_].has_time && rank() > 2; }

bool Value::is_static() const { return graph_->tensors()[id_].is_static; }

Length Value::length() const {
  if (!graph_->is_translatable()) return extent(1);
  return graph_->length({.kind = LengthTerm::Kind::Time, .tensor = id_}, extent(1));
}

Index Value::count() const { return element_count(graph_->tensors()[id_].shape); }

bool Value::needs_gradient() const { return graph_->tensors()[id_].gradient_phases != 0; }

Value Graph::input(Shape shape) {
  return add_tensor({.shape = std::move(shape), .source = Source::Input, .index = input_count_++});
}

Value Graph::differentiable_input(Shape shape) {
  const Value value = input(std::move(shape));
  tensors_.back().gradient_phases = 1;
  tensors_.back().gradient_kept = true;
  return value;
}

Value Graph::constant(std::vector<float> values, Shape shape) {
  if (shape.empty()) shape = {std::ssize(values)};
  constants_.push_back(std::move(values));
  return add_tensor({.shape = std::move(shape),
                     .source = Source::Constant,
                     .index = static_cast<int>(constants_.size()) - 1});
}

void Graph::begin_phase() {
  if (++phase_ == phases_) throw Error("the graph was made for {} phases", phases_);
  frozen_.clear();
}

Value Graph::parameter(Parameter parameter) {
  parameter.phase = phase_;
  parameter.frozen = std::ranges::any_of(
      frozen_, [&](const std::string& pattern) { return name_matches(pattern, parameter.name); });
  const Parameter& added = parameters_.add(std::move(parameter));
  return add_tensor({.shape = added.shape,
                     .source = Source::Parameter,
                     .index = static_cast<int>(parameters_.all().size()) - 1,
                     .gradient_phases = is_training() && added.is_learnt() ? 1U << phase_ : 0});
}

Value Graph::tensor(Shape shape, Type type) {
  return add_tensor({.shape = std::move(shape), .type = type});
}

Value Graph::view(Value x, Shape shape) {
  return add_tensor({.shape = std::move(shape), .type = x.type(), .view_of = x.id()});
}

Value Graph::all_gather(Index width) {
  return add_tensor({.shape = {width}, .type = Type::Double, .source = Source::Gathered});
}

void Graph::keep(Value value) { tensors_[value.id()].kept = true; }

void Graph::tally(Value counts) {
  keep(counts);
  counts_ = counts;
}

void Graph::minimise(Value objective) {
  keep(objective);
  objective_node_ = tensors_[objective.id()].index;
}

Length Graph::length(const LengthTerm& term, Index value) {
  terms_.push_back(term);
  return {value, *this, static_cast<int>(terms_.size()) - 1};
}

Value Graph::add_tensor(Tensor tensor) {
  element_count(tensor.shape);  // refuses an absurd size here, where it arises
  tensor.is_static = tensor.source == Source::Parameter || tensor.source == Source::Constant;
  tensors_.push_back(std::move(tensor));
  return {*this, static_cast<int>(tensors_.size()) - 1};
}

void Graph::add_node(Node node) {
  unsigned phases = 0;
  for (const Value input : node.inputs) phases |= tensors_[input.id()].gradient_phases;
  for (const Value output : node.outputs) {
    tensors_[output.id()].index = static_cast<int>(nodes_.size());
    tensors_[output.id()].gradient_phases = phases;
    tensors_[output.id()].has_time = std::ranges::any_of(node.inputs, &Value::has_time);
    tensors_[output.id()].is_static = std::ranges::all_of(node.inputs, &Value::is_static);
  }
  nodes_.push_back(std::move(node));
}

const Op* Graph::producing_op(Value value) const {
  const Tensor& tensor = tensors_[value.id()];
  return tensor.source == Source::Operation ? nodes_[tensor.index].op.get() : nullptr;
}

void expect_shapes(bool fit, const char* operation, std::initializer_list<Value> inputs) {
  if (fit) return;
  std::string shapes;
  for (const Value input : inputs)
    shapes += (shapes.empty() ? "" : " and ") + to_text(input.shape());
  throw InputError("{} cannot take {}", operation, shapes);
}

}  // namespace tutti
