// The pretend machine behind the stand-in for NVIDIA's libraries. It is for tests only, and says
// nothing about how tutti behaves on a real GPU.
//
// Work runs only when the host waits for a stream. The other streams then take turns at running as
// late and as early as their dependencies allow. So a missing dependency in either direction gives
// wrong numbers here, where a GPU might hide it.
#pragma once

// Exported, for tests that play another program on the same GPUs.
#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string_view>
#include <vector>

#include "cpu/cpu_stream.h"

namespace tutti::stand_in {

/// Returns false, having done nothing, while it still has to wait.
using Work = std::function<bool()>;

}  // namespace tutti::stand_in

/// What each stream of a capture was given. The first is the one that began it.
struct CUgraph_st {
  struct Node {
    /// Empty in a node that only waits, until `count` nodes of `lane` have ended.
    std::function<void()> work;
    std::size_t lane = 0;
    std::size_t count = 0;
  };
  std::vector<std::vector<Node>> lanes;
};

struct CUstream_st {
  int gpu;
  std::deque<tutti::stand_in::Work> queue;
  /// How much work has ended, ever.
  std::size_t ended = 0;
  CUgraph_st* capture = nullptr;
  std::size_t lane = 0;
  /// The turn that the other streams take when the host next waits for this one.
  bool others_run_early = false;

  std::size_t queued() const { return ended + queue.size(); }
};

namespace tutti::stand_in {

/// Ends the process if a rule of NVIDIA's is broken, so that no error handling can hide it.
void require(bool kept, std::string_view rule);

struct Allocation {
  std::size_t bytes;
  /// kPinned for host memory.
  int gpu;
};
constexpr int kPinned = -1;

struct ThreadState {
  int gpu = 0;
  bool capturing = false;
};
ThreadState& this_thread();

/// Holds the machine's one lock for a scope.
class Machine {
 public:
  struct State {
    std::map<const std::byte*, Allocation> allocations;
    /// Never removed, since events and collectives may outlive their streams.
    std::deque<CUstream_st> streams;
    /// From which GPU to which.
    std::set<std::pair<int, int>> peers;
    int collectives_in_flight = 0;
    /// While set, waiting for an event does not make its stream run.
    bool running_ahead = false;
    /// How often each call has been made, by its name.
    std::map<std::string, int> calls;
    /// The kernels that have ever been launched.
    std::set<const void*> launched;
    cpu::CpuStream maths;
  };

  explicit Machine(const char* call = nullptr);
  State* operator->() const { return state_; }

  /// Null for ordinary host memory.
  const Allocation* allocation_at(const void* address, std::size_t bytes = 1) const;
  void require_on_gpu(const void* address, std::size_t bytes, int gpu) const;

  /// For calls that allocate or wait for the whole device.
  void require_quiet(std::string_view call) const;

  /// The stream must belong to the current GPU.
  static void enqueue(cudaStream_t stream, const std::function<void()>& work);
  /// Runs the stream until `count` pieces of work have ended; false if it has to wait before that.
  static bool advance(cudaStream_t stream, std::size_t count);

 private:
  std::unique_lock<std::recursive_mutex> lock_;
  State* state_;
};

/// From TUTTI_STAND_IN_GPUS; 3 if that is not set.
int gpu_count();

/// Whether TUTTI_STAND_IN_FAULT names this one:
///   link    direct copies from GPU 2 to GPU 1 deliver nothing;
///   gemm    GPU 1 multiplies wrongly;
///   rounding  GPU 1 rounds its products another way;
///   engine  cuDNN on GPU 1 refuses an engine that the others take;
///   beta    cuDNN's best engine overwrites what it should add to;
///   driver  the driver is too old;
///   weight  a bit flips in the weights on GPU 1, once;
///   sum N   a bit flips in the Nth sum, for all ranks alike;
///   hang N  the Nth sum never ends.
bool fault(std::string_view name);

/// Fills memory with NaN.
void poison(void* memory, std::size_t bytes);

/// To the nearest with 10 bits of mantissa, as tensor cores take their inputs.
float round_to_tf32(float value);

}  // namespace tutti::stand_in
