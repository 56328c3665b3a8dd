// The way into the CUDA back end. It lives in a module that is loaded only where there is a driver,
// since NVIDIA's libraries cost a process 200 MiB and a sixth of a second just to load.
#pragma once

#include <string>
#include <vector>

#include "device/communicator.h"

namespace tutti::gpu {

class BorrowedGpu;

struct CudaOptions {
  bool tf32 = false;
  /// Without it, convolutions are matrix products, with other bits.
  bool cudnn = true;
  // Neither of these changes the bits.
  bool graphs = true;
  bool overlap = true;
  /// The size that overlapped gradient buckets grow to.
  Index bucket_bytes = kGpuTraits.bucket_bytes;
};

class CudaBackend {
 public:
  /// Throws an Error that says why, if there is none.
  virtual int gpu_count() const = 0;

  /// Replica i gets GPU i. With more replicas than GPUs they share, and sum through the host.
  virtual std::vector<Placement> place(int replicas, const CudaOptions& options) const = 0;

  /// For one replica in each process. One of them makes the ticket, and all pass the same bytes.
  virtual std::string make_ticket() const = 0;
  virtual Placement join(int gpu, int rank, int size, const std::string& ticket,
                         const CudaOptions& options) const = 0;
  /// For processes that share a GPU, which NCCL refuses. `link` sums in host memory.
  virtual Placement join_through_host(int gpu, std::unique_ptr<Communicator> link,
                                      const CudaOptions& options) const = 0;
  /// The same for one GPU in every process, whatever its number there.
  virtual std::string identity(int gpu) const = 0;

  virtual std::unique_ptr<BorrowedGpu> borrow(int gpu) const = 0;

  /// "cuDNN 9.19.0", ...
  virtual std::vector<std::string> libraries() const = 0;
  /// Each kernel's name and forms. It needs no GPU.
  virtual std::vector<std::string> kernels() const = 0;

 protected:
  ~CudaBackend() = default;
};

struct CudaSearch {
  /// Null without a usable GPU.
  const CudaBackend* backend = nullptr;
  std::string reason;
  /// There is a driver, and the GPUs were not hidden on purpose: the user is counting on them.
  bool broken = false;
};

CudaSearch find_cuda();

}  // namespace tutti::gpu

/// The module's one exported symbol.
extern "C" [[gnu::visibility("default")]] const tutti::gpu::CudaBackend* tutti_cuda_backend();
