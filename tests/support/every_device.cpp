#include "support/every_device.h"

#include <cstdlib>

#include "cpu/thread_all_reduce.h"
#include "cuda/backend.h"
#include "support/strict_device.h"

namespace tutti::test {

std::vector<Placement> place_on(const std::string& kind, int replicas) {
  if (kind == "cpu") return place_on_host(std::make_shared<CpuDevice>(), replicas);
  if (kind == "strict") {
    // Two share the model, as threads do. More hold one each and sum in buckets, as GPUs do.
    std::vector<Placement> placements = place_on_host(std::make_shared<StrictDevice>(), replicas);
    if (replicas > 2) placements.back().device = std::make_shared<StrictDevice>();
    return placements;
  }
  const CudaSearch search = find_cuda();
  if (search.backend == nullptr) throw Error("{}", search.reason);
  // The buckets are small enough for the tests' models to fill several.
  return search.backend->place(replicas, {.graphs = kind == "cuda_fast" || kind == "cuda_graphs",
                                          .overlap = kind == "cuda_fast" || kind == "cuda_overlap",
                                          .bucket_bytes = 2048});
}

void EveryDevice::SetUp() {
  if (GetParam().starts_with("cuda") && std::getenv("TUTTI_REQUIRE_GPU") == nullptr) {
    const CudaSearch search = find_cuda();
    if (search.backend == nullptr) GTEST_SKIP() << search.reason;
  }
  device_ = place(1).front().device;
  device_->enter();
}

}  // namespace tutti::test
