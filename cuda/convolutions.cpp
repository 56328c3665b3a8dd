#include "cuda/convolutions.h"

#include <mutex>

namespace tutti::gpu {
namespace {

[[noreturn]] void lost_engine(const ConvolutionPass& pass, const std::string& name) {
  fail(to_text(pass), fmt::format("cuDNN now refuses its engine {}, and another would give other "
                                  "bits; TUTTI_NO_CUDNN=1 trains without cuDNN",
                                  name));
}

/// How engines report that they cannot launch their kernel. If the GPU itself has failed, the next
/// call of any kind will say so.
bool cannot_launch(cudnnStatus_t status) {
  const auto category = CUDNN_STATUS_CATEGORY(status);
  return category == CUDNN_STATUS_EXECUTION_FAILED || category == CUDNN_STATUS_BAD_PARAM ||
         status == CUDNN_STATUS_INTERNAL_ERROR ||
         status == CUDNN_STATUS_INTERNAL_ERROR_BAD_LAUNCH_PARAM;
}

}  // namespace

Convolutions::Convolutions(CudaDevice& device, cudaStream_t stream,
                           std::function<void*(Index)> workspace)
    : device_(device),
      handle_([](cudnnHandle_t* handle) {
        // The first cudnnCreate of a process must not run beside another.
        static std::mutex mutex;
        const std::lock_guard lock(mutex);
        check(cudnnCreate(handle), "cudnnCreate");
      }),
      workspace_(std::move(workspace)) {
  check(cudnnSetStream(handle_.get(), stream), "cudnnSetStream");
}

bool Convolutions::run(const ConvolutionPass& pass, const float* a, const float* b, float* result) {
  Choice& chosen = choice(pass);
  while (chosen.plan) {
    const CudnnDescriptor operands =
        bind_operands(pass.product, a, b, result, workspace_(chosen.plan->workspace_bytes));
    const cudnnStatus_t status =
        cudnnBackendExecute(handle_.get(), chosen.plan->plan.get(), operands.get());
    if (status == CUDNN_STATUS_SUCCESS) return chosen.has_run = true;
    const std::string call =
        fmt::format("cuDNN's engine {} for {}", chosen.plan->engine.name, to_text(pass));
    // The memory that happens to be free must not steer the choice.
    if (cudaGetLastError() == cudaErrorMemoryAllocation) {
      throw OutOfMemory("{} found no GPU memory", call);
    }
    if (chosen.has_run) check(status, call);
    if (cannot_launch(status) || !is_refusal(status, call)) {
      device_.notice_once(
          fmt::format("{} fails with {}; the next is tried", call, cudnnGetErrorString(status)));
    }
    pass_over(pass);
  }
  return false;
}

const EnginePlan* Convolutions::plan(const ConvolutionPass& pass) {
  const std::optional<EnginePlan>& found = choice(pass).plan;
  return found ? &*found : nullptr;
}

void Convolutions::pass_over(const ConvolutionPass& pass) {
  if (const auto settled = device_.settled_engine(pass)) lost_engine(pass, *settled);
  Choice& chosen = choice(pass);
  chosen.plan = chosen.rest.next_plan(device_.options().tf32);
  chosen.has_run = false;
}

Convolutions::Choice& Convolutions::choice(const ConvolutionPass& pass) {
  if (const auto known = choices_.find(pass); known != choices_.end()) return known->second;
  Choice made{EngineRanking(handle_.get(), pass)};
  const std::optional<std::string> settled = device_.settled_engine(pass);
  if (settled != "") made.plan = made.rest.next_plan(device_.options().tf32, settled);
  if (settled && !settled->empty() && !made.plan) lost_engine(pass, *settled);
  return choices_.emplace(pass, std::move(made)).first->second;
}

}  // namespace tutti::gpu
