// Replays repeated work as CUDA graphs.
#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "cuda/status.h"

namespace tutti::gpu {

class Recordings {
 public:
  /// The first call for a key runs `work` plainly, since planning and allocating cannot be
  /// recorded. The second records it, and that and all later ones launch the recording.
  void replay(std::uintptr_t key, cudaStream_t stream, const std::function<void()>& work);

  /// They are recorded again when next needed.
  void discard_graphs();

 private:
  using Executable = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

  static Executable record(cudaStream_t stream, const std::function<void()>& work);

  std::map<std::uintptr_t, Executable> graphs_;
};

}  // namespace tutti::gpu
