#include "ops/reduce/objective.h"

#include "graph/pass.h"
#include "ops/reduce/objective_kernels.h"

namespace tutti::ops {
namespace {

struct Objective {
  static constexpr const char* kName = "objective";
  std::vector<Value> parts;
  std::vector<double> weights;
  Value terms;
  std::optional<WeightRamp> ramp;
  std::vector<int> phases;

  void forward(Pass& pass) const {
    auto* to = pass.write<double>(terms);
    for (const Value part : parts) {
      pass.stream().copy(to, pass.read<double>(part), bytes_of<double>(part.count()));
      to += part.count();
    }
  }

  void backward(Pass& pass) const {
    std::size_t term = 0;
    for (auto phase = phases.begin(); const Value part : parts) {
      if (*phase++ != pass.phase()) {
        term += part.count();
        continue;
      }
      auto* seed = pass.input_gradient<double>(part);
      for (Index i = 0; i < part.count(); ++i, ++term) {
        if (ramp) {
          pass.run(
              StoreRamped{pass.read(ramp->progress), seed + i, ramp->start[term], weights[term]},
              1);
        } else {
          pass.run(StoreDouble{seed + i, weights[term]}, 1);
        }
      }
    }
  }
};

}  // namespace

Value objective(const std::vector<Value>& parts, std::vector<double> weights,
                std::optional<WeightRamp> ramp, std::vector<int> phases) {
  phases.resize(parts.size());
  Graph& graph = parts.at(0).graph();
  Index count = 0;
  for (const Value part : parts) count += part.count();
  const Value terms = graph.tensor({count}, Type::Double);
  expect_shapes(count == std::ssize(weights), Objective::kName, {terms});
  std::vector<Value> inputs = parts;
  if (ramp) inputs.push_back(ramp->progress);
  graph.add(Objective{parts, std::move(weights), terms, std::move(ramp), std::move(phases)}, inputs,
            {terms});
  if (terms.needs_gradient()) graph.minimise(terms);
  graph.keep(terms);
  return terms;
}

}  // namespace tutti::ops
