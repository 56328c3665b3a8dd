#include "support/op_check.h"

#include <cmath>
#include <numeric>

#include "cpu/cpu_device.h"
#include "graph/evaluator.h"
#include "graph/pass.h"

namespace tutti::test {
namespace {

Samples weights_for(Index count) { return uniform_noise(count, 99); }

/// Makes the objective the dot product of y with fixed weights.
struct Project {
  static constexpr const char* kName = "project";
  Value y, weights, objective;

  void forward(Pass& pass) const { pass.zeroed(pass.write(objective), 1); }
  void backward(Pass& pass) const {
    pass.stream().copy(pass.input_gradient(y), pass.read(weights), bytes_of<float>(y.count()));
  }
};

struct OpResult {
  Samples output;
  std::vector<Samples> gradients;
};

OpResult evaluate(Evaluator& evaluator, const OpCase& op, const std::vector<Samples>& values,
                  bool backward) {
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  std::vector<Value> inputs;
  for (const Shape& shape : op.shapes) {
    inputs.push_back(backward ? graph->differentiable_input(shape) : graph->input(shape));
  }
  const Value y = op.build(inputs);
  graph->keep(y);
  if (backward) {
    const Project project{y, graph->constant(weights_for(y.count())), graph->tensor({1})};
    graph->add(project, {y, project.weights}, {project.objective});
    graph->minimise(project.objective);
  }
  evaluator.run(std::move(graph), values);
  OpResult outcome{evaluator.read(y)};
  for (const Value input : inputs) {
    if (backward) outcome.gradients.push_back(evaluator.read_gradient(input));
  }
  return outcome;
}

double dot(const Samples& a, const Samples& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus(),
                            std::multiplies<double>());
}

double rms(const Samples& a) { return std::sqrt(dot(a, a) / static_cast<double>(a.size())); }

}  // namespace

std::vector<Samples> OpCase::values() const {
  std::vector<Samples> all = inputs;
  for (std::size_t i = all.size(); i < shapes.size(); ++i) {
    all.push_back(uniform_noise(element_count(shapes[i]), i));
  }
  return all;
}

Samples run_op(Device& device, const OpCase& op) {
  Evaluator evaluator(device);
  return evaluate(evaluator, op, op.values(), false).output;
}

std::vector<Samples> run_with_gradients(Device& device, const OpCase& op) {
  Evaluator evaluator(device);
  return evaluate(evaluator, op, op.values(), true).gradients;
}

void expect_alike(Device& device, const OpCase& op, Device& other_device, const OpCase& other) {
  Evaluator theirs(other_device);
  Evaluator ours(device);
  const OpResult wanted = evaluate(theirs, other, other.values(), true);
  const OpResult got = evaluate(ours, op, op.values(), true);
  EXPECT_TRUE(all_near(got.output, wanted.output, 2e-5 * rms(wanted.output)));
  for (std::size_t i = 0; i < wanted.gradients.size(); ++i) {
    EXPECT_TRUE(all_near(got.gradients[i], wanted.gradients[i], 2e-5 * rms(wanted.gradients[i])))
        << "input " << i;
  }
}

void check_gradients(Device& device, const OpCase& op) {
  constexpr float kStep = 1.0F / 256;
  const std::vector<Samples> values = op.values();
  CpuDevice cpu;
  cpu.enter();
  expect_alike(device, op, cpu, op);
  Evaluator evaluator(device);
  const OpResult got = evaluate(evaluator, op, values, true);

  for (std::size_t input = 0; input < values.size(); ++input) {
    SCOPED_TRACE(testing::Message() << "input " << input);
    const Samples& gradient = got.gradients[input];
    for (std::uint64_t seed = 100; seed < 103; ++seed) {
      const Samples direction = uniform_noise(std::ssize(gradient), seed);
      const auto objective_at = [&](float step) {
        std::vector<Samples> moved = values;
        for (std::size_t i = 0; i < direction.size(); ++i) moved[input][i] += step * direction[i];
        return dot(evaluate(evaluator, op, moved, false).output,
                   weights_for(std::ssize(got.output)));
      };
      const double slope = (objective_at(kStep) - objective_at(-kStep)) / (2 * kStep);
      EXPECT_NEAR(dot(gradient, direction), slope, 1e-3 * std::sqrt(dot(gradient, gradient)));
    }
  }
}

}  // namespace tutti::test
