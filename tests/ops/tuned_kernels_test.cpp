#include "cpu/cpu_device.h"
#include "support/tuned_cases.h"

namespace tutti::test {
namespace {

TUTTI_DEVICE_SUITE(TunedKernels, "strict", "cuda_plain");

// The CPU takes one float, one time step and one head at a time, and has no direct convolutions.
TEST_P(TunedKernels, GiveWhatTheirPlainFormsDo) {
  CpuDevice cpu;
  cpu.enter();
  for (const auto& [name, op] : tuned_cases()) {
    SCOPED_TRACE(name);
    expect_alike(device(), op, cpu, op);
    // Inference keeps less, and so has kernels of its own.
    const Samples wanted = run_op(cpu, op);
    EXPECT_TRUE(all_near(run_op(device(), op), wanted, 1e-5 * std::ranges::max(wanted)));
  }
}

}  // namespace
}  // namespace tutti::test
