// The sum between the replica threads of one process, in host memory.
#pragma once

#include <memory>
#include <vector>

#include "device/communicator.h"

namespace tutti::cpu {

/// One communicator for each of `size` threads.
std::vector<std::unique_ptr<Communicator>> shared_memory_communicators(int size);

/// `count` threads that share `device`, whose memory is the host's.
std::vector<Placement> place_on_host(const std::shared_ptr<Device>& device, int count);

}  // namespace tutti::cpu
