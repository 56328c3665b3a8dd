// The descriptors of cuDNN's graph API, each of which is a bag of typed attributes.
#pragma once

#include <cudnn.h>

#include <memory>
#include <vector>

#include "cuda/status.h"

namespace tutti::gpu {

void check(cudnnStatus_t status, std::string_view call);

/// Whether cuDNN has declined the work, which leaves it free to do other work. Only that may steer
/// a choice, so a broken installation or a passing failure throws.
bool is_refusal(cudnnStatus_t status, std::string_view call);

/// A handle: copies share one descriptor.
class CudnnDescriptor {
 public:
  explicit CudnnDescriptor(cudnnBackendDescriptorType_t type);

  cudnnBackendDescriptor_t get() const { return state_->handle.get(); }

  template <class T>
  CudnnDescriptor& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                       const std::vector<T>& values) {
    check(cudnnBackendSetAttribute(get(), name, type, std::ssize(values), values.data()),
          "cudnnBackendSetAttribute");
    return *this;
  }
  CudnnDescriptor& set(cudnnBackendAttributeName_t name, const std::vector<Index>& values) {
    return set(name, CUDNN_TYPE_INT64, values);
  }
  /// `part` then lives as long as this does.
  CudnnDescriptor& set(cudnnBackendAttributeName_t name, const CudnnDescriptor& part);

  CudnnDescriptor& finalize();
  /// False if cuDNN refuses.
  bool try_to_finalize() const;

  template <class T>
  std::vector<T> list(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                      Index most) const {
    std::vector<T> values(most);
    values.resize(fetch(name, type, most, values.data()));
    return values;
  }
  Index integer(cudnnBackendAttributeName_t name) const {
    return list<Index>(name, CUDNN_TYPE_INT64, 1).at(0);
  }
  /// The descriptors of `type` that an attribute holds. They keep this one alive.
  std::vector<CudnnDescriptor> parts(cudnnBackendAttributeName_t name,
                                     cudnnBackendDescriptorType_t type, Index most) const;
  /// How many values an attribute has.
  Index count(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type) const {
    return fetch(name, type, 0, nullptr);
  }

 private:
  struct State {
    std::vector<std::shared_ptr<const State>> needed;
    Owned<cudnnBackendDescriptor_t, cudnnBackendDestroyDescriptor> handle;
  };

  Index fetch(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, Index most,
              void* values) const;

  std::shared_ptr<State> state_;
};

}  // namespace tutti::gpu
