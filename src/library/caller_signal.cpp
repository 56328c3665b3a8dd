#include "library/caller_signal.h"

#include "graph/pass.h"

namespace tutti {
namespace {

// The copies give the signal the alignment that it has in training, and so the same bits.
struct CallerSignal {
  static constexpr const char* kName = "caller_signal";
  Value y;
  const float* samples;
  float* gradient;

  void forward(Pass& pass) const {
    pass.stream().copy(pass.write(y), samples, bytes_of<float>(y.count()));
  }

  void backward(Pass& pass) const {
    pass.stream().copy(gradient, pass.gradient(y), bytes_of<float>(y.count()));
  }
};

}  // namespace

Value caller_signal(Graph& graph, const Shape& shape, const float* samples, float* gradient) {
  // Nothing reads it. It only decides whether there is a backward pass.
  const Value origin = gradient != nullptr ? graph.differentiable_input({1}) : graph.input({1});
  const Value y = graph.tensor(shape);
  graph.add(CallerSignal{y, samples, gradient}, {origin}, {y});
  return y;
}

}  // namespace tutti
