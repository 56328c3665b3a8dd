// CUDA's built-in names, for cuda/launch.cuh under g++.
#pragma once

#define TUTTI_GPU_ENTRY(Kernel, At) stand_in::entry<Kernel, At>()

#include "threads.h"

// launch.cuh defines it anew.
#undef TUTTI_SHARE_KERNEL

// NOLINTBEGIN(bugprone-reserved-identifier)
#define __global__
#define __launch_bounds__(threads, blocks)
#define __grid_constant__
#define __shared__ static
#define __syncthreads() tutti::stand_in::barrier()
#define __shfl_down_sync(mask, value, distance) \
  static_cast<std::decay_t<decltype(value)>>(tutti::stand_in::shuffle_down(value, distance))
// NOLINTEND(bugprone-reserved-identifier)
#define threadIdx tutti::stand_in::running_block().thread
#define blockIdx tutti::stand_in::running_block().index

namespace tutti::stand_in {

template <class Kernel, class At>
const KernelEntry* entry();

}  // namespace tutti::stand_in

#include "cuda/launch.cuh"

namespace tutti::stand_in {

template <class Kernel, class At>
const KernelEntry* entry() {
  static constexpr KernelEntry kEntry{sizeof(Kernel), form_of<Kernel>(), threads_in_block<Kernel>(),
                                      [](const void* kernel, const Grid& grid) {
                                        gpu::run_on_gpu<Kernel, At>(
                                            *static_cast<const Kernel*>(kernel), grid);
                                      }};
  return &kEntry;
}

}  // namespace tutti::stand_in
