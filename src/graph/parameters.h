// A model's parameters, laid out in one flat array that weights, gradients and optimizer state
// all follow.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/shape.h"
#include "device/device.h"

namespace tutti {

/// Each parameter starts at a multiple of this.
constexpr Index kFloatsAligned = kAlignment / bytes_of<float>(1);

/// How the axes of a parameter lie in files, which follow PyTorch.
enum class FileLayout {
  AsStored,
  /// The last axis is the second there, as a convolution's channels are.
  ChannelsSecond,
};

struct Parameter {
  /// PyTorch's name.
  std::string name;
  /// As tutti stores it.
  Shape shape;
  /// Initial values are uniform within `centre` ± this.
  double bound = 0;
  double centre = 0;
  /// Kept by its layer, not learnt: the optimizer leaves it alone.
  bool statistic = false;
  FileLayout layout = FileLayout::AsStored;
  /// In place of drawn values, it starts as the norms of the rows of the parameter before it.
  bool starts_as_norms = false;
  /// Nothing changes it.
  bool frozen = false;
  /// In place of drawn values, it starts as this function of the place in it.
  std::function<double(Index)> start;
  /// The phase of a step that learns it. Those of one phase lie together, and 0 is the model.
  int phase = 0;
  /// Its place in the flat array.
  Range range;

  bool is_learnt() const { return !statistic && !frozen; }
};

class ParameterLayout {
 public:
  /// Sets its range.
  const Parameter& add(Parameter parameter);

  const std::vector<Parameter>& all() const { return parameters_; }
  /// The length of the flat array, with the zeros that align each parameter.
  Index flat_size() const { return flat_size_; }
  int phases() const { return parameters_.empty() ? 1 : parameters_.back().phase + 1; }
  /// The part of the flat array that a phase's parameters take.
  Range range_of(int phase) const;
  /// Those alone, laid out from 0.
  ParameterLayout of_phase(int phase) const;
  /// The number of values, without statistics.
  Index count() const;
  /// Each parameter's values depend only on the seed and its name.
  std::vector<float> initial_weights(std::uint64_t seed) const;

 private:
  std::vector<Parameter> parameters_;
  Index flat_size_ = 0;
};

/// By a shell pattern, such as "layer1.*". The name of a layer matches all that is in it.
bool name_matches(const std::string& pattern, const std::string& name);

template <class T>
std::span<T> slice(std::span<T> flat, const Parameter& parameter) {
  return flat.subspan(parameter.range.first, parameter.range.count);
}

}  // namespace tutti
