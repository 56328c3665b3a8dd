#include "cpu/cpu_device.h"

#include <dnnl.h>
#include <omp.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "core/denormals.h"
#include "core/resources.h"
#include "core/terminal.h"
#include "cpu/cpu_stream.h"
#include "cpu/gemm/gemm.h"

namespace tutti::cpu {

std::string CpuDevice::model() const {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    // x86-64 has the first line, aarch64 the second.
    if (line.starts_with("model name") || line.starts_with("CPU part")) {
      return line.substr(std::min(line.find(':') + 2, line.size()));
    }
  }
  return "unknown CPU";
}

DeviceTraits CpuDevice::traits() const { return {.tile_bytes = Index{32} << 10}; }

void CpuDevice::enter() {
  // Otherwise oneDNN splits its sums by the number of cores.
  omp_set_num_threads(1);
  flush_denormals_in_this_thread();
}

Buffer CpuDevice::allocate(Index bytes) {
  constexpr Index kHugePage = Index{2} << 20;
  const Index alignment = bytes >= kHugePage ? kHugePage : kAlignment;
  const Index rounded = round_up(std::max<Index>(bytes, 1), alignment);
  // Linux would grant more than the machine has, and then kill the process without a word.
  void* data = rounded > capacity() ? nullptr : std::aligned_alloc(alignment, rounded);
  if (data == nullptr) throw OutOfMemory("cpu cannot allocate {}", bytes_text(bytes));
  if (alignment == kHugePage) ::madvise(data, rounded, MADV_HUGEPAGE);
  return {data, bytes, std::free};
}

std::unique_ptr<Stream> CpuDevice::make_stream() { return std::make_unique<CpuStream>(); }

Index CpuDevice::workspace_bytes(const Workload& work) {
  CpuStream stream;
  Index most = 0;
  for (const ConvolutionPass& pass : work.convolutions) {
    most = std::max(most, stream.workspace_bytes(pass));
  }
  return most;
}

void CpuDevice::copy_to(Device& /*peer*/, void* to, const void* from, Index bytes) {
  CpuStream().copy(to, from, bytes);
}

Index CpuDevice::capacity() const { return available_memory(); }

Index CpuDevice::peak_bytes() const {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

std::vector<std::string> cpu_libraries() {
  const dnnl_version_t* dnnl = dnnl_version();
  const TileSet* tiles = best_tiles();
  return {fmt::format("oneDNN {}.{}.{}", dnnl->major, dnnl->minor, dnnl->patch),
          fmt::format("products by {}", tiles != nullptr ? tiles->name : "oneDNN")};
}

}  // namespace tutti::cpu
