#include "ops/convolution/blend.h"

#include <algorithm>
#include <bit>

#include "graph/pass.h"
#include "ops/convolution/blend_kernels.h"

namespace tutti::ops {
namespace {

/// A RunTable as a constant of the graph.
struct WeightRows {
  Value values;
  Index sources, targets;

  RunTable read(Pass& pass) const {
    return {pass.read(values), values.count() / targets, sources, targets};
  }
};

WeightRows tabulate(Graph& graph, const std::vector<BlendWeights>& runs, Index sources) {
  std::size_t stride = 0;
  for (const BlendWeights& run : runs) stride = std::max(stride, 2 + run.weights.size());
  std::vector<float> values(runs.size() * stride);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    float* row = &values[i * stride];
    row[0] = std::bit_cast<float>(static_cast<std::uint32_t>(runs[i].first));
    row[1] = std::bit_cast<float>(static_cast<std::uint32_t>(runs[i].weights.size()));
    std::ranges::copy(runs[i].weights, row + 2);
  }
  return {graph.constant(std::move(values)), sources, std::ssize(runs)};
}

/// For each source, the targets that it went into. So the gradient is a gather too.
std::vector<BlendWeights> transposed(const std::vector<BlendWeights>& runs, Index sources) {
  std::vector<BlendWeights> back(sources);
  for (Index target = 0; target < std::ssize(runs); ++target) {
    Index source = runs[target].first;
    for (const float weight : runs[target].weights) {
      BlendWeights& run = back[source++];
      if (run.weights.empty()) run.first = target;
      run.weights.push_back(weight);
    }
  }
  return back;
}

struct BothAxes {
  WeightRows down, across;

  void run(Pass& pass, const float* from, float* to, Value result) const {
    const Index channels = result.extent(-1);
    run_in_lanes<BlendPixels>(pass, result.count() / channels, channels, down.read(pass),
                              across.read(pass), from, to);
  }
};

struct Blend {
  static constexpr const char* kName = "blend";
  Value x, y;
  BothAxes onward, back;

  void forward(Pass& pass) const { onward.run(pass, pass.read(x), pass.write(y), y); }
  void backward(Pass& pass) const { back.run(pass, pass.gradient(y), pass.input_gradient(x), x); }
};

}  // namespace

Value blend(Value x, Sizes sizes, const std::vector<BlendWeights>& down,
            const std::vector<BlendWeights>& across, Shape result) {
  Graph& graph = x.graph();
  const BothAxes onward{tabulate(graph, down, sizes.height), tabulate(graph, across, sizes.width)};
  const BothAxes back{tabulate(graph, transposed(down, sizes.height), std::ssize(down)),
                      tabulate(graph, transposed(across, sizes.width), std::ssize(across))};
  const Value y = graph.tensor(std::move(result));
  graph.add(Blend{x, y, onward, back},
            {x, onward.down.values, onward.across.values, back.down.values, back.across.values},
            {y});
  return y;
}

}  // namespace tutti::ops
