// A graph together with the dotted name of the layer being built.
#pragma once

#include <string>
#include <string_view>

#include "graph/graph.h"

namespace tutti::nn {

class Builder {
 public:
  explicit Builder(Graph& graph, std::string prefix = "")
      : graph_(&graph), prefix_(std::move(prefix)) {}

  Builder operator/(std::string_view name) const {
    return Builder(*graph_, prefix_ + std::string(name) + ".");
  }
  Builder operator/(Index position) const { return *this / std::to_string(position); }

  Value parameter(std::string_view name, Shape shape, double bound, double centre = 0) const {
    return graph_->parameter({prefix_ + std::string(name), std::move(shape), bound, centre});
  }

  /// `parameter.name` is the last part of its name.
  Value parameter(Parameter parameter) const {
    parameter.name.insert(0, prefix_);
    return graph_->parameter(std::move(parameter));
  }

  Value statistic(std::string_view name, Shape shape, double initial) const {
    return graph_->parameter({prefix_ + std::string(name), std::move(shape), 0, initial, true});
  }

 private:
  Graph* graph_;
  std::string prefix_;
};

}  // namespace tutti::nn
