#include "cuda/cudnn_engines.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace tutti::gpu {
namespace {

constexpr Index kMaxWorkspaceBytes = Index{1} << 30;
/// Tensors start on 256 bytes. This is the most that any engine is known to ask for.
constexpr Index kPromisedAlignment = 32;
/// The second has the general engines, which the first may leave out.
constexpr std::array kModes{CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK};

// By number, since the headers of cuDNN 9.0 lack the first two, and later ones deprecate the
// others, which every version takes.
constexpr auto kRankingDevice = static_cast<cudnnBackendAttributeName_t>(204);
constexpr auto kPlanDevice = static_cast<cudnnBackendAttributeName_t>(407);
constexpr auto kPlanHandle = static_cast<cudnnBackendAttributeName_t>(400);
constexpr auto kGraphHandle = static_cast<cudnnBackendAttributeName_t>(800);

enum Operand : Index { kX = 1, kW, kY };

/// How cuDNN names the attributes of one pass.
struct Operation {
  cudnnBackendDescriptorType_t type;
  cudnnBackendAttributeName_t alpha, beta, convolution, x, w, y;
  /// Of Stream::convolve's `a`, `b` and `result`.
  std::array<Index, 3> operands;
};

/// By Product.
constexpr std::array<Operation, 3> kOperations{{
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
     {kX, kW, kY}},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
     {kY, kW, kX}},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
     {kX, kY, kW}},
}};

const Operation& operation_of(Product product) {
  return kOperations.at(static_cast<std::size_t>(product));
}

/// cuDNN lists the channels second, wherever they lie.
CudnnDescriptor describe_tensor(Operand id, Index count, Index height, Index width,
                                Index channels) {
  return CudnnDescriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, {id})
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, std::vector{CUDNN_DATA_FLOAT})
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, {kPromisedAlignment})
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, {count, channels, height, width})
      .set(CUDNN_ATTR_TENSOR_STRIDES, {height * width * channels, 1, width * channels, channels})
      .finalize();
}

/// Most engines pad both ends alike, so that is asked for wherever it gives the same windows.
Index padding_after(const Axis& axis) {
  Axis even = axis;
  even.after = axis.before;
  const bool same =
      even.length + 2 * even.before >= even.span() && even.windows() == axis.windows();
  return same ? axis.before : axis.after;
}

CudnnDescriptor describe_windows(const Axis& down, const Axis& across) {
  return CudnnDescriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
      .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, std::vector{CUDNN_DATA_FLOAT})
      .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE,
           std::vector{CUDNN_CROSS_CORRELATION})
      .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, {2})
      .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, {down.before, across.before})
      .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, {padding_after(down), padding_after(across)})
      .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, {down.dilation, across.dilation})
      .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, {down.stride, across.stride})
      .finalize();
}

/// Empty if cuDNN cannot express it. The groups follow from the channels of x and w.
std::optional<CudnnDescriptor> describe_graph(const CudnnTarget& target,
                                              const ConvolutionPass& pass) {
  const Convolution& s = pass.shape;
  if (std::ranges::max(pass.sizes()) >= Index{1} << 31 ||
      std::min(padding_after(s.height), padding_after(s.width())) < 0) {
    return std::nullopt;
  }
  const Operation& names = operation_of(pass.product);
  CudnnDescriptor operation(names.type);
  operation.set(names.alpha, CUDNN_TYPE_FLOAT, std::vector{1.0F})
      .set(names.beta, CUDNN_TYPE_FLOAT, std::vector{pass.accumulate ? 1.0F : 0.0F})
      .set(names.convolution, describe_windows(s.height, s.width()))
      .set(names.x, describe_tensor(kX, s.batch, s.height.length, s.length, s.inputs))
      .set(names.w, describe_tensor(kW, s.outputs, s.height.kernel, s.kernel, s.inputs / s.groups))
      .set(names.y, describe_tensor(kY, s.batch, s.height.windows(), s.output_length(), s.outputs));
  if (!operation.try_to_finalize()) return std::nullopt;

  CudnnDescriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  graph.set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation);
  if (const auto* handle = std::get_if<cudnnHandle_t>(&target)) {
    graph.set(kGraphHandle, CUDNN_TYPE_HANDLE, std::vector{*handle});
  }
  return graph.try_to_finalize() ? std::optional(graph) : std::nullopt;
}

Engine engine_of(const CudnnDescriptor& configuration) {
  const CudnnDescriptor engine =
      configuration.parts(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1).at(0);
  std::vector<std::string> knobs;
  for (const CudnnDescriptor& knob :
       configuration.parts(CUDNN_ATTR_ENGINECFG_KNOB_CHOICES, CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR,
                           CUDNN_KNOB_TYPE_COUNTS)) {
    const auto type = knob.list<cudnnBackendKnobType_t>(CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE,
                                                        CUDNN_TYPE_KNOB_TYPE, 1);
    knobs.push_back(fmt::format("{}={}", static_cast<int>(type.at(0)),
                                knob.integer(CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE)));
  }
  std::ranges::sort(knobs);
  // With room for the notes that a later cuDNN may add.
  const auto notes = engine.list<cudnnBackendNumericalNote_t>(
      CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
      Index{4} * CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
  const auto has = [&](auto note) { return std::ranges::count(notes, note) > 0; };
  const Index number = engine.integer(CUDNN_ATTR_ENGINE_GLOBAL_INDEX);
  return {.configuration = configuration,
          .number = number,
          .name = fmt::format("{} ({})", number, fmt::join(knobs, " ")),
          .deterministic = !has(CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC),
          .tensor_cores = has(CUDNN_NUMERICAL_NOTE_TENSOR_CORE),
          .coarse = has(CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS) ||
                    has(CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION)};
}

}  // namespace

EngineRanking::EngineRanking(CudnnTarget target, const ConvolutionPass& pass)
    : target_(std::move(target)),
      graph_(describe_graph(target_, pass)),
      grouped_(pass.shape.groups > 1) {}

std::optional<Engine> EngineRanking::next() {
  while (waiting_.empty()) {
    if (!graph_ || modes_asked_ == kModes.size()) return std::nullopt;
    CudnnDescriptor heuristics(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
    heuristics.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, *graph_)
        .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, std::vector{kModes[modes_asked_++]});
    if (const auto* gpu = std::get_if<CudnnDescriptor>(&target_)) {
      heuristics.set(kRankingDevice, *gpu);
    }
    if (!heuristics.try_to_finalize()) continue;
    waiting_ = heuristics.parts(
        CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
        heuristics.count(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR));
    std::ranges::reverse(waiting_);
  }
  Engine engine = engine_of(waiting_.back());
  waiting_.pop_back();
  return engine;
}

std::optional<EnginePlan> EngineRanking::next_plan(bool tf32,
                                                   const std::optional<std::string>& named) {
  while (std::optional<Engine> engine = next()) {
    if (!engine->fits(tf32) || (named && engine->name != *named)) continue;
    // Engine 0 is cuDNN's naive last resort. Only with groups are cuBLAS's products no better.
    if (engine->number == 0 && !grouped_) continue;
    CudnnDescriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
    plan.set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, engine->configuration);
    if (const auto* handle = std::get_if<cudnnHandle_t>(&target_)) {
      plan.set(kPlanHandle, CUDNN_TYPE_HANDLE, std::vector{*handle});
    } else {
      plan.set(kPlanDevice, std::get<CudnnDescriptor>(target_));
    }
    if (!plan.try_to_finalize()) continue;
    const Index bytes = plan.integer(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE);
    if (bytes <= kMaxWorkspaceBytes) return EnginePlan{std::move(*engine), plan, bytes};
  }
  return std::nullopt;
}

CudnnDescriptor bind_operands(Product product, const float* a, const float* b, float* result,
                              void* workspace) {
  const auto& ids = operation_of(product).operands;
  return CudnnDescriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
      .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, {ids[0], ids[1], ids[2]})
      .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR,
           std::vector<const void*>{a, b, result})
      .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, std::vector{workspace})
      .finalize();
}

}  // namespace tutti::gpu
