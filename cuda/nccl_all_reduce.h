// The sum between GPUs, on NCCL.
#pragma once

#include <memory>
#include <string>

#include "device/communicator.h"
#include "device/thread_barrier.h"

namespace tutti::gpu {

struct NcclPeer {
  int rank;
  int size;
  /// The same for all ranks.
  std::string ticket;
  /// Of the ranks in this process.
  std::shared_ptr<ThreadBarrier> threads;
  /// NCCL runs one communicator's sums in order, even on different streams. So overlap takes two.
  bool second_link;
};

std::string make_nccl_ticket();
std::unique_ptr<Communicator> make_nccl_sum(NcclPeer peer);
std::string nccl_version();

}  // namespace tutti::gpu
