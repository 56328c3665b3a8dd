// A graph together with the dotted name of the layer being built.
#pragma once

#include <string>
#include <string_view>

#include "graph/graph.h"

namespace tutti::nn {

class Builder {
 public:
  /// `sample_rate` is that of a model on waveforms.
  explicit Builder(Graph& graph, Index sample_rate = 0)
      : graph_(&graph), sample_rate_(sample_rate) {}

  Index sample_rate() const { return sample_rate_; }

  Builder operator/(std::string_view name) const {
    Builder inner(*graph_, sample_rate_);
    inner.prefix_ = full_name(name) + ".";
    return inner;
  }
  Builder operator/(Index position) const { return *this / std::to_string(position); }

  Value parameter(std::string_view name, Shape shape, double bound, double centre = 0) const {
    return graph_->parameter({full_name(name), std::move(shape), bound, centre});
  }

  /// `parameter.name` is the last part of its name.
  Value parameter(Parameter parameter) const {
    parameter.name.insert(0, prefix_);
    return graph_->parameter(std::move(parameter));
  }

  Value statistic(std::string_view name, Shape shape, double initial) const {
    return graph_->parameter({full_name(name), std::move(shape), 0, initial, true});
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
};

}  // namespace tutti::nn
