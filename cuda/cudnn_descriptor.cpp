#include "cuda/cudnn_descriptor.h"

#include <algorithm>
#include <array>

namespace tutti::gpu {

void check(cudnnStatus_t status, std::string_view call) {
  if (status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED) {
    throw OutOfMemory("{} found no GPU memory", call);
  }
  if (status == CUDNN_STATUS_SUCCESS) return;
  std::array<char, 512> detail{};
  cudnnGetLastErrorString(detail.data(), detail.size());
  fail(call, fmt::format("{} {}", cudnnGetErrorString(status), detail.data()));
}

bool is_refusal(cudnnStatus_t status, std::string_view call) {
  const bool broken = status == CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDART ||
                      status == CUDNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE;
  const bool declined = CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED ||
                        status == CUDNN_STATUS_INTERNAL_ERROR_COMPILATION_FAILED;
  if (declined && !broken) return true;
  check(status, call);
  return false;
}

CudnnDescriptor::CudnnDescriptor(cudnnBackendDescriptorType_t type)
    : state_(std::make_shared<State>()) {
  state_->handle = decltype(state_->handle)([&](cudnnBackendDescriptor_t* made) {
    check(cudnnBackendCreateDescriptor(type, made), "cudnnBackendCreateDescriptor");
  });
}

CudnnDescriptor& CudnnDescriptor::set(cudnnBackendAttributeName_t name,
                                      const CudnnDescriptor& part) {
  state_->needed.push_back(part.state_);
  return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, std::vector{part.get()});
}

CudnnDescriptor& CudnnDescriptor::finalize() {
  check(cudnnBackendFinalize(get()), "cudnnBackendFinalize");
  return *this;
}

bool CudnnDescriptor::try_to_finalize() const {
  return !is_refusal(cudnnBackendFinalize(get()), "cudnnBackendFinalize");
}

std::vector<CudnnDescriptor> CudnnDescriptor::parts(cudnnBackendAttributeName_t name,
                                                    cudnnBackendDescriptorType_t type,
                                                    Index most) const {
  // cuDNN fills descriptors that the caller has made.
  std::vector<CudnnDescriptor> all;
  std::vector<cudnnBackendDescriptor_t> handles;
  for (Index i = 0; i < most; ++i) {
    all.emplace_back(type).state_->needed.push_back(state_);
    handles.push_back(all.back().get());
  }
  const Index filled =
      most == 0 ? 0 : fetch(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, most, handles.data());
  all.erase(all.begin() + std::min(filled, most), all.end());
  return all;
}

Index CudnnDescriptor::fetch(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                             Index most, void* values) const {
  Index count = 0;
  check(cudnnBackendGetAttribute(get(), name, type, most, &count, values),
        "cudnnBackendGetAttribute");
  return count;
}

}  // namespace tutti::gpu
