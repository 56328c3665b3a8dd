// Lets g++ compile the real cuda/launch.cuh. The threads of a block become coroutines that take
// turns between barriers, so its indexing and its reductions are tested too.
#pragma once

#include <cstddef>

#include "device/grid.h"

namespace tutti::stand_in {

struct Position {
  unsigned x = 0;
};

struct Block {
  Position thread;
  Position index;
};

/// Only one block runs at a time, under the machine's lock.
Block& running_block();
void barrier();
double shuffle_down(double value, int distance);

/// What the stand-in takes in place of a `__global__` function.
struct KernelEntry {
  std::size_t kernel_bytes;
  Form form;
  int threads;
  void (*run_thread)(const void* kernel, const Grid& grid);
};

}  // namespace tutti::stand_in
