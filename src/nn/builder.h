// A graph together with the dotted name of the layer being built.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "graph/graph.h"

namespace tutti::nn {

class Builder {
 public:
  /// `sample_rate` is that of a model on waveforms.
  explicit Builder(Graph& graph, Index sample_rate = 0)
      : graph_(&graph), sample_rate_(sample_rate) {}

  Index sample_rate() const { return sample_rate_; }

  Builder operator/(std::string_view name) const {
    Builder inner = *this;
    inner.prefix_ = full_name(name) + ".";
    return inner;
  }
  Builder operator/(Index position) const { return *this / std::to_string(position); }

  /// A builder with which a network can be applied several times, on the same weights.
  Builder sharing() const {
    Builder same = *this;
    same.shared_ = std::make_shared<std::map<std::string, Value>>();
    return same;
  }
  /// What `make` gives; but if weights are shared, what it first gave under that name.
  template <class Make>
  Value once(std::string_view name, Make make) const {
    if (!shared_) return make();
    const auto known = shared_->find(full_name(name));
    return known != shared_->end() ? known->second
                                   : shared_->emplace(full_name(name), make()).first->second;
  }

  Value parameter(std::string_view name, Shape shape, double bound, double centre = 0) const {
    return parameter({std::string(name), std::move(shape), bound, centre});
  }

  /// `parameter.name` is the last part of its name.
  Value parameter(Parameter parameter) const {
    const std::string name = std::exchange(parameter.name, full_name(parameter.name));
    return once(name, [&] { return graph_->parameter(std::move(parameter)); });
  }

  Value statistic(std::string_view name, Shape shape, double initial) const {
    return parameter({std::string(name), std::move(shape), 0, initial, true});
  }

  /// A matrix that files hold, but that is never learnt.
  Value fixed(std::string_view name, Index rows, Index columns,
              std::function<double(Index row, Index column)> value) const {
    return parameter({.name = std::string(name),
                      .shape = {rows, columns},
                      .statistic = true,
                      .start = [columns, value = std::move(value)](Index i) {
                        return value(i / columns, i % columns);
                      }});
  }

 private:
  std::string full_name(std::string_view name) const { return std::string(prefix_).append(name); }

  Graph* graph_;
  Index sample_rate_;
  std::string prefix_;
  std::shared_ptr<std::map<std::string, Value>> shared_;
};

}  // namespace tutti::nn
