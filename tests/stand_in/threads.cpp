#include "threads.h"

#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>

#include <array>
#include <cfenv>
#include <cstring>

#include "machine.h"

namespace tutti::stand_in {
namespace {

constexpr unsigned kMostThreads = 1024;
constexpr std::size_t kStackBytes = 32768;

using boost::context::fiber;

struct Team {
  boost::context::pooled_fixedsize_stack stacks{kStackBytes};
  /// Two sets, so that a shuffle needs only one barrier.
  std::array<std::array<double, kMostThreads>, 2> shuffled;
  std::array<unsigned, kMostThreads> shuffles;
  /// Where the running thread goes back to at a barrier.
  fiber launcher;
};

Team& team() {
  static Team team;
  return team;
}

// Blocks and threads run last to first, which code that leans on their order is unlikely to
// survive.
void run_with_barriers(unsigned blocks, unsigned count, const std::function<void()>& body) {
  const auto through_all_blocks = [&](fiber&& launcher) {
    team().launcher = std::move(launcher);
    for (unsigned block = blocks; block-- > 0;) {
      running_block().index.x = block;
      body();
      barrier();
    }
    return std::move(team().launcher);
  };
  team().shuffles = {};
  // A switch between fibers whose floating-point flags differ stalls the processor.
  fesetexcept(FE_ALL_EXCEPT);
  std::vector<fiber> threads(count);
  for (fiber& thread : threads) thread = {std::allocator_arg, team().stacks, through_all_blocks};
  while (threads.front()) {
    for (unsigned i = count; i-- > 0;) {
      require(static_cast<bool>(threads[i]), "all threads of a block must reach each barrier");
      running_block().thread.x = i;
      threads[i] = std::move(threads[i]).resume();
    }
  }
}

void run_independently(unsigned blocks, unsigned threads, const std::function<void()>& body) {
  for (unsigned block = blocks; block-- > 0;) {
    for (unsigned thread = threads; thread-- > 0;) {
      running_block() = {{thread}, {block}};
      body();
    }
  }
}

}  // namespace

Block& running_block() {
  static Block block;
  return block;
}

void barrier() { team().launcher = std::move(team().launcher).resume(); }

double shuffle_down(double value, int distance) {
  const unsigned own = running_block().thread.x;
  auto& values = team().shuffled[team().shuffles[own]++ % 2];
  values[own] = value;
  barrier();
  return own % 32 + distance < 32 ? values[own + distance] : value;
}

}  // namespace tutti::stand_in

cudaError_t cudaLaunchKernel(const void* func, dim3 gridDim, dim3 blockDim, void** args,
                             size_t /*sharedMem*/, cudaStream_t stream) {
  using namespace tutti::stand_in;
  const Machine machine("cudaLaunchKernel");
  const auto entry = *static_cast<const KernelEntry*>(func);
  require(gridDim.x > 0 && blockDim.x > 0 && blockDim.x <= kMostThreads,
          "a launch needs a valid grid");
  require(entry.kernel_bytes + sizeof(tutti::Grid) <= 4096,
          "a kernel's arguments must fit in 4 KiB");
  require(static_cast<int>(blockDim.x) == entry.threads, "a kernel's blocks have a fixed size");
  machine->launched.insert(func);

  std::vector<const void*> kernel(entry.kernel_bytes / sizeof(void*) + 1);
  std::memcpy(kernel.data(), args[0], entry.kernel_bytes);
  const auto grid = *static_cast<const tutti::Grid*>(args[1]);
  Machine::enqueue(stream, [=] {
    const auto body = [&] { entry.run_thread(kernel.data(), grid); };
    if (entry.form != tutti::Form::Map) {
      run_with_barriers(gridDim.x, blockDim.x, body);
    } else {
      run_independently(gridDim.x, blockDim.x, body);
    }
  });
  return cudaSuccess;
}
