// The CPU back end. A replica is one thread, and a stream does its work at once.
#pragma once

#include <string>
#include <vector>

#include "device/communicator.h"

namespace tutti::cpu {

class CpuDevice : public Device {
 public:
  std::string name() const override { return "cpu"; }
  std::string model() const override;
  DeviceTraits traits() const override;
  void enter() override;
  Buffer allocate(Index bytes) override;
  std::unique_ptr<Stream> make_stream() override;
  Index workspace_bytes(const Workload& work) override;
  void copy_to(Device& peer, void* to, const void* from, Index bytes) override;
  Index capacity() const override;
  bool is_host() const override { return true; }
  Index peak_bytes() const override;
};

/// "oneDNN 2.6.3", ...
std::vector<std::string> cpu_libraries();

}  // namespace tutti::cpu
