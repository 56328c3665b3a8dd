// A replica's link to the others. The one collective is an all-reduce of int64 sums, whose result
// does not depend on the order of addition.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "core/error.h"
#include "device/device.h"

namespace tutti {

/// Thrown in the replicas that were waiting for one that failed.
class ReplicaLost : public TrainingFault {
 public:
  using TrainingFault::TrainingFault;
};

/// Ends the message about a faulty link.
constexpr const char* kLinkAdvice =
    "Between GPUs, try NCCL_P2P_DISABLE=1; if that helps, turn off ACS and the IOMMU in the BIOS. "
    "A container needs more shared memory: --shm-size=1g. `tutti doctor` tests the links";

class Communicator {
 public:
  virtual ~Communicator() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  /// Whether all replicas are threads of this process, whose streams work at once and in host
  /// memory.
  virtual bool shares_memory() const { return false; }

  /// Every replica calls these from its own thread: the first once it has allocated and warmed up,
  /// and the second after its last sum has ended.
  virtual void connect() {}
  virtual void disconnect() {}

  /// Waits for the other replica threads of this process.
  virtual void thread_barrier() = 0;

  /// Queues on `stream` the replacement of `values`, in device memory, by their sum over replicas.
  /// All replicas must make the same calls in the same order.
  virtual void all_reduce(std::span<std::int64_t> values, Stream& stream) = 0;

  /// The same, over the second link if there is one, so that later calls of `sum` on another stream
  /// need not wait for it.
  virtual bool has_second_link() const { return false; }
  virtual void all_reduce_aside(std::span<std::int64_t> values, Stream& stream) {
    all_reduce(values, stream);
  }

  /// Waits for the sums on `stream`, or throws if they can no longer end.
  virtual void wait(Stream& /*stream*/) {}

  /// Says that this replica has failed, so that no other waits for it.
  virtual void abandon() noexcept = 0;
};

/// Where one replica runs.
struct Placement {
  std::shared_ptr<Device> device;
  std::unique_ptr<Communicator> communicator;
};

/// What to tell the user if the devices are not all of one model.
std::optional<std::string> mixed_models_warning(std::span<const Placement> placements);

}  // namespace tutti
