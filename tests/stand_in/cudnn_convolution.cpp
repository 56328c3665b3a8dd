// Every kind of engine that tutti must pass over is ranked before one that it may take. Where the
// kernel is not a multiple of the stride, the backward passes have no deterministic one.
#include <algorithm>
#include <array>

#include "cudnn_descriptors.h"

namespace tutti::stand_in {
namespace {

using Flaw = PretendEngine::Flaw;
constexpr Index kBestTensorCores = 6;

/// An operation of a graph, in tutti's terms.
struct Problem {
  ConvolutionPass pass;
  /// Of the two operands and the result.
  std::array<const Descriptor*, 3> tensors;
};

/// [count, channels, height, width].
std::vector<Index> sizes_of(const Descriptor& tensor) {
  auto s = tensor.list<Index>(CUDNN_ATTR_TENSOR_DIMENSIONS);
  require(tensor.value<cudnnDataType_t>(CUDNN_ATTR_TENSOR_DATA_TYPE) == CUDNN_DATA_FLOAT &&
              tensor.list<Index>(CUDNN_ATTR_TENSOR_STRIDES) ==
                  std::vector<Index>{s.at(1) * s.at(2) * s.at(3), 1, s[1] * s[3], s[1]},
          "the stand-in has only packed floats with channels last");
  return s;
}

Convolution shape_of(const Descriptor& windows, const Descriptor& x, const Descriptor& w,
                     const Descriptor& y) {
  require(windows.value<cudnnConvolutionMode_t>(CUDNN_ATTR_CONVOLUTION_CONV_MODE) ==
                  CUDNN_CROSS_CORRELATION &&
              windows.value<cudnnDataType_t>(CUDNN_ATTR_CONVOLUTION_COMP_TYPE) == CUDNN_DATA_FLOAT,
          "the stand-in has only float cross-correlation");
  const std::vector<Index> in = sizes_of(x);
  const std::vector<Index> filter = sizes_of(w);
  const auto axis = [&](std::size_t i) {
    const auto of = [&](int name) { return windows.list<Index>(name).at(i); };
    const Axis a{in[2 + i],
                 filter[2 + i],
                 of(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES),
                 of(CUDNN_ATTR_CONVOLUTION_DILATIONS),
                 of(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS),
                 of(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS)};
    require(std::min(a.before, a.after) >= 0 && a.before + a.length + a.after >= a.span(),
            "a kernel must fit its padded input");
    return a;
  };
  const Convolution s =
      convolution_along(in[0], axis(0), axis(1), in[1], filter[0], in[1] / filter[1]);
  require(filter[1] * s.groups == s.inputs && s.outputs % s.groups == 0 &&
              sizes_of(y) == std::vector{s.batch, s.outputs, s.height.windows(), s.output_length()},
          "a convolution's descriptors must agree");
  return s;
}

Problem problem_of(const Descriptor& graph) {
  const Descriptor& operation = graph.part(CUDNN_ATTR_OPERATIONGRAPH_OPS);
  // Each kind has six attributes in a row: alpha, beta, the windows, w, x and y.
  Product product = Product::Output;
  int first = CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA;
  if (operation.type == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR) {
    product = Product::InputGradient;
    first = CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA;
  } else if (operation.type == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR) {
    product = Product::WeightGradient;
    first = CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA;
  }
  const auto beta = operation.value<float>(first + 1);
  require(operation.value<float>(first) == 1 &&
              (beta == 0 || (beta == 1 && product == Product::InputGradient)),
          "shards must not be added as floats");
  const Descriptor* w = &operation.part(first + 3);
  const Descriptor* x = &operation.part(first + 4);
  const Descriptor* y = &operation.part(first + 5);
  const std::array<std::array<const Descriptor*, 3>, 3> orders{{{x, w, y}, {y, w, x}, {x, y, w}}};
  return {{shape_of(operation.part(first + 2), *x, *w, *y), product, beta == 1},
          orders.at(static_cast<std::size_t>(product))};
}

Problem problem_for(const Descriptor& configuration) {
  return problem_of(configuration.part(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH));
}

bool has(Index engine, cudnnBackendNumericalNote_t note) {
  return std::ranges::count(engine_at(engine).notes, note) > 0;
}

std::array<float*, 3> operands_of(const Problem& problem, const Descriptor& pack, int gpu) {
  const auto ids = pack.list<Index>(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
  std::array<float*, 3> operands{};
  for (std::size_t i = 0; i < 3; ++i) {
    const Descriptor& tensor = *problem.tensors[i];
    const auto place = std::ranges::find(ids, tensor.value<Index>(CUDNN_ATTR_TENSOR_UNIQUE_ID));
    operands[i] = pack.list<float*>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS).at(place - ids.begin());
    Machine().require_on_gpu(operands[i], bytes_of<float>(problem.pass.sizes()[i]), gpu);
    require(reinterpret_cast<std::intptr_t>(operands[i]) %
                    tensor.value<Index>(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT) ==
                0,
            "a tensor must be aligned as its descriptor says");
  }
  return operands;
}

void compute(const ConvolutionPass& pass, const std::array<float*, 3>& operands, bool tf32) {
  std::array<std::vector<float>, 2> inputs;
  for (std::size_t i = 0; i < 2; ++i) {
    inputs[i].assign(operands[i], operands[i] + pass.sizes()[i]);
    if (tf32) std::ranges::transform(inputs[i], inputs[i].begin(), round_to_tf32);
  }
  Machine()->maths.convolve(pass, inputs[0].data(), inputs[1].data(), operands[2]);
}

}  // namespace

const PretendEngine& engine_at(Index place) {
  constexpr auto kTensorCores = CUDNN_NUMERICAL_NOTE_TENSOR_CORE;
  static const std::vector<PretendEngine> engines{
      {{CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC}},
      {{kTensorCores, CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS}},
      {{CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION}},
      {{}, Flaw::RefusesToPlan},
      {{}, Flaw::HugeWorkspace},
      {{}, Flaw::RefusesToRun},
      {{kTensorCores}},
      {}};
  return engines.at(place);
}

std::vector<Index> rank_engines(const Descriptor& graph, cudnnBackendHeurMode_t mode) {
  require(mode == CUDNN_HEUR_MODE_A || mode == CUDNN_HEUR_MODE_FALLBACK,
          "the stand-in has two rankings");
  const ConvolutionPass pass = problem_of(graph).pass;
  if (pass.product != Product::Output && pass.shape.kernel % pass.shape.stride != 0) return {0};
  if (mode == CUDNN_HEUR_MODE_FALLBACK) return {kBestTensorCores + 1};
  return {0, 1, 2, 3, 4, 5, kBestTensorCores};
}

Index workspace_bytes(const Descriptor& configuration) {
  if (engine_at(configuration.engine).flaw == Flaw::HugeWorkspace) return Index{3} << 30;
  return 16 * problem_for(configuration).pass.shape.length;
}

}  // namespace tutti::stand_in

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t executionPlan,
                                  cudnnBackendDescriptor_t variantPack) {
  using namespace tutti::stand_in;
  const Descriptor& configuration =
      static_cast<Descriptor*>(executionPlan)->part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG);
  const tutti::Index engine = configuration.engine;
  require(engine >= 5, "a forbidden cuDNN engine is used");
  require(handle->gpu == this_thread().gpu, "a cuDNN handle is used from the wrong device");
  if (engine_at(engine).flaw == Flaw::RefusesToRun ||
      (engine == kBestTensorCores && handle->gpu == 1 && fault("engine"))) {
    return CUDNN_STATUS_NOT_SUPPORTED;
  }

  const Machine machine("cudnnBackendExecute");
  const Descriptor& pack = *static_cast<Descriptor*>(variantPack);
  Problem problem = problem_for(configuration);
  if (engine == kBestTensorCores && fault("beta")) problem.pass.accumulate = false;
  Machine::enqueue(
      handle->stream,
      [pass = problem.pass, gpu = handle->gpu, operands = operands_of(problem, pack, handle->gpu),
       workspace = pack.value<void*>(CUDNN_ATTR_VARIANT_PACK_WORKSPACE),
       bytes = workspace_bytes(configuration),
       tf32 = has(engine, CUDNN_NUMERICAL_NOTE_TENSOR_CORE)] {
        Machine().require_on_gpu(workspace, bytes, gpu);
        poison(workspace, bytes);
        compute(pass, operands, tf32);
      });
  return CUDNN_STATUS_SUCCESS;
}
