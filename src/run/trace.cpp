#include "run/trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/floats.h"
#include "core/random.h"
#include "core/terminal.h"

namespace tutti::run {

void Trace::trace(Index step, std::span<const float> weights) {
  for (const Parameter& parameter : layout_.all()) {
    steps_[step].tensors.emplace_back(parameter.name,
                                      stable_hash(bytes_in(slice(weights, parameter))));
  }
}

void Trace::step_accepted(Index step, double loss) {
  steps_[step].values.emplace_back("the loss", std::bit_cast<std::uint64_t>(loss));
}

void Trace::step_refused(Index step, const std::string& reason) {
  warn(fmt::format("step {} is refused: {}", step, reason));
}

void Trace::log(const engine::LogRow& row) {
  for (const auto& [name, value] : row.metrics) {
    steps_[row.step].values.emplace_back(name, std::bit_cast<std::uint64_t>(value.value_or(-1)));
  }
}

std::string Trace::hash() const {
  std::string all;
  for (const auto& tensor : steps_.rbegin()->second.tensors)
    all += fmt::format("{} ", tensor.second);
  return fmt::format("{:016x}", stable_hash(all));
}

std::optional<Trace::Difference> Trace::first_difference(const Trace& other) const {
  for (const auto& [step, ours] : steps_) {
    if (!other.steps_.contains(step)) return Difference{step, "whether the run goes on"};
    for (const auto part : {&Step::tensors, &Step::values}) {
      const Hashes& a = ours.*part;
      const Hashes& b = other.steps_.at(step).*part;
      const auto [in_a, in_b] = std::mismatch(a.begin(), a.end(), b.begin(), b.end());
      if (in_a != a.end()) return Difference{step, in_a->first};
      if (in_b != b.end()) return Difference{step, in_b->first};
    }
  }
  if (other.steps() > steps()) return Difference{steps() + 1, "whether the run goes on"};
  return std::nullopt;
}

}  // namespace tutti::run
