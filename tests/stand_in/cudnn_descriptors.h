// What cuDNN's opaque handles hold in the stand-in.
#pragma once

#include <cudnn.h>

#include <cstring>

#include "machine.h"

struct cudnnContext {
  int gpu;
  cudaStream_t stream = nullptr;
};

namespace tutti::stand_in {

struct Descriptor {
  cudnnBackendDescriptorType_t type;
  bool finalized = false;
  /// By the attribute's number, which spares naming the deprecated ones.
  std::map<int, std::vector<std::byte>> attributes;
  /// Of a configuration, an engine or a knob that cuDNN has filled in: a place in its list.
  Index engine = -1;

  template <class T>
  std::vector<T> list(int name) const {
    require(attributes.contains(name), "a descriptor lacks an attribute");
    // NOLINTNEXTLINE(bugprone-sizeof-expression): some attributes are pointers
    std::vector<T> values(attributes.at(name).size() / sizeof(T));
    std::memcpy(values.data(), attributes.at(name).data(), attributes.at(name).size());
    return values;
  }
  template <class T>
  T value(int name) const {
    return list<T>(name).at(0);
  }
  const Descriptor& part(int name) const { return *value<const Descriptor*>(name); }
};

struct PretendEngine {
  std::vector<cudnnBackendNumericalNote_t> notes;
  enum class Flaw { None, RefusesToPlan, RefusesToRun, HugeWorkspace } flaw = Flaw::None;
};

const PretendEngine& engine_at(Index place);
/// The places of the engines for an operation graph, best first.
std::vector<Index> rank_engines(const Descriptor& graph, cudnnBackendHeurMode_t mode);
Index workspace_bytes(const Descriptor& configuration);

}  // namespace tutti::stand_in
