// cuDNN's handle, and the descriptors of its graph API.
#include "cudnn_descriptors.h"

#include <algorithm>

using namespace tutti;
using namespace tutti::stand_in;

namespace {

Descriptor& at(void* handle) { return *static_cast<Descriptor*>(handle); }

std::size_t size_of(cudnnBackendAttributeType_t type) {
  const bool wide = type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_VOID_PTR ||
                    type == CUDNN_TYPE_HANDLE || type == CUDNN_TYPE_BACKEND_DESCRIPTOR;
  return wide ? 8 : 4;
}

/// Returns how many there are.
template <class T>
Index give(const std::vector<T>& values, Index room, void* to) {
  std::copy_n(values.begin(), std::min(room, std::ssize(values)), static_cast<T*>(to));
  return std::ssize(values);
}

/// The parts that cuDNN fills in know their engine, and what `owner` was set to.
Index fill(const Descriptor& owner, const std::vector<Index>& engines, Index room, void* to) {
  for (Index i = 0; i < std::min(room, std::ssize(engines)); ++i) {
    Descriptor& part = at(static_cast<void**>(to)[i]);
    part = {part.type, true, owner.attributes, engines[i]};
  }
  return std::ssize(engines);
}

Index get(const Descriptor& of, cudnnBackendAttributeName_t name, Index room, void* to) {
  switch (name) {
    case CUDNN_ATTR_ENGINEHEUR_RESULTS:
      return fill(of,
                  rank_engines(of.part(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH),
                               of.value<cudnnBackendHeurMode_t>(CUDNN_ATTR_ENGINEHEUR_MODE)),
                  room, to);
    case CUDNN_ATTR_ENGINECFG_ENGINE:
    case CUDNN_ATTR_ENGINECFG_KNOB_CHOICES:
      return fill(of, {of.engine}, room, to);
    case CUDNN_ATTR_ENGINE_GLOBAL_INDEX:
    case CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE:
      return give(std::vector{of.engine}, room, to);
    case CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE:
      return give(std::vector{CUDNN_KNOB_TYPE_TILE_SIZE}, room, to);
    case CUDNN_ATTR_ENGINE_NUMERICAL_NOTE:
      return give(engine_at(of.engine).notes, room, to);
    default:
      require(name == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, "the stand-in lacks an attribute");
      return give(std::vector{workspace_bytes(of.part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG))},
                  room, to);
  }
}

}  // namespace

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  Machine().require_quiet("cudnnCreate");
  *handle = new cudnnContext{this_thread().gpu};
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  delete handle;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t streamId) {
  handle->stream = streamId;
  return CUDNN_STATUS_SUCCESS;
}

const char* cudnnGetErrorString(cudnnStatus_t /*status*/) { return "an error of the stand-in"; }

void cudnnGetLastErrorString(char* message, size_t /*max_size*/) { *message = '\0'; }

cudnnStatus_t cudnnGetProperty(libraryPropertyType /*type*/, int* value) {
  *value = 0;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t descriptorType,
                                           cudnnBackendDescriptor_t* descriptor) {
  *descriptor = new Descriptor{descriptorType};
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  delete &at(descriptor);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t attributeName,
                                       cudnnBackendAttributeType_t attributeType,
                                       int64_t elementCount, const void* arrayOfElements) {
  Descriptor& changed = at(descriptor);
  require(!changed.finalized, "a finalized descriptor cannot change");
  const auto* bytes = static_cast<const std::byte*>(arrayOfElements);
  changed.attributes[attributeName].assign(bytes, bytes + elementCount * size_of(attributeType));
  require(attributeType != CUDNN_TYPE_BACKEND_DESCRIPTOR || changed.part(attributeName).finalized,
          "the parts of a descriptor must be finalized");
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
  Descriptor& made = at(descriptor);
  if (made.type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR) {
    Machine("planning a convolution").require_quiet("planning a convolution");
    const Index engine = made.part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG).engine;
    if (engine_at(engine).flaw == PretendEngine::Flaw::RefusesToPlan)
      return CUDNN_STATUS_NOT_SUPPORTED;
  }
  made.finalized = true;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t attributeName,
                                       cudnnBackendAttributeType_t /*attributeType*/,
                                       int64_t requestedElementCount, int64_t* elementCount,
                                       void* arrayOfElements) {
  require(at(descriptor).finalized, "only a finalized descriptor can be read");
  *elementCount = get(at(descriptor), attributeName, requestedElementCount, arrayOfElements);
  return CUDNN_STATUS_SUCCESS;
}
