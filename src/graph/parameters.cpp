#include "graph/parameters.h"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/random.h"

namespace tutti {

bool name_matches(const std::string& pattern, const std::string& name) {
  return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0 ||
         ::fnmatch((pattern + ".*").c_str(), name.c_str(), 0) == 0;
}

const Parameter& ParameterLayout::add(Parameter parameter) {
  for (const Parameter& other : parameters_) {
    if (other.name == parameter.name) throw InputError("two parameters are named {}", other.name);
  }
  parameter.range = {flat_size_, element_count(parameter.shape)};
  flat_size_ = round_up(parameter.range.end(), kFloatsAligned);
  return parameters_.emplace_back(std::move(parameter));
}

Range ParameterLayout::range_of(int phase) const {
  const auto start_of = [&](int wanted) {
    const auto first = std::ranges::lower_bound(parameters_, wanted, {}, &Parameter::phase);
    return first == parameters_.end() ? flat_size_ : first->range.first;
  };
  return {start_of(phase), start_of(phase + 1) - start_of(phase)};
}

ParameterLayout ParameterLayout::of_phase(int phase) const {
  ParameterLayout part;
  for (const Parameter& parameter : parameters_) {
    if (parameter.phase == phase) part.add(parameter);
  }
  return part;
}

Index ParameterLayout::count() const {
  Index total = 0;
  for (const Parameter& parameter : parameters_)
    total += parameter.statistic ? 0 : parameter.range.count;
  return total;
}

std::vector<float> ParameterLayout::initial_weights(std::uint64_t seed) const {
  std::vector<float> weights(flat_size_);
  for (const Parameter& parameter : parameters_) {
    Random(seed, "initial " + parameter.name)
        .fill_uniform(slice(std::span(weights), parameter), parameter.centre - parameter.bound,
                      parameter.centre + parameter.bound);
    for (Index i = 0; parameter.start && i < parameter.range.count; ++i)
      weights[parameter.range.first + i] = static_cast<float>(parameter.start(i));
    if (!parameter.starts_as_norms) continue;
    const std::span<const float> rows = slice(std::span(weights), *(&parameter - 1));
    const Index width = std::ssize(rows) / parameter.range.count;
    for (Index row = 0; row < parameter.range.count; ++row) {
      double squares = 0;
      for (const double value : rows.subspan(row * width, width)) squares += value * value;
      weights[parameter.range.first + row] = static_cast<float>(std::sqrt(squares));
    }
  }
  return weights;
}

}  // namespace tutti
