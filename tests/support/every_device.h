// Runs a test on every kind of device. CUDA cases are skipped without a GPU, unless the environment
// sets TUTTI_REQUIRE_GPU, which makes them fail.
#pragma once

#include <gtest/gtest.h>

#include "device/communicator.h"
#include "support/parts.h"

namespace tutti::test {

/// The parameter is "cpu", "strict", or "cuda_" and then "plain", "graphs", "overlap" or "fast".
std::vector<Placement> place_on(const std::string& kind, int replicas);

class EveryDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  /// Entered by the test's thread.
  Device& device() { return *device_; }
  std::vector<Placement> place(int replicas) const { return place_on(GetParam(), replicas); }

 private:
  std::shared_ptr<Device> device_;
};

}  // namespace tutti::test

#define TUTTI_DEVICE_SUITE(Suite, ...)                            \
  using Suite = EveryDevice;                                      \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(__VA_ARGS__), \
                           [](const auto& kind) { return kind.param; })

/// Graphs and overlap only come into play in training.
#define TUTTI_ON_EVERY_DEVICE(Suite) TUTTI_DEVICE_SUITE(Suite, "cpu", "strict", "cuda_plain")
#define TUTTI_ON_EVERY_PATH(Suite) \
  TUTTI_DEVICE_SUITE(Suite, "cpu", "strict", "cuda_plain", "cuda_fast")
