// NCCL's calls are made non-blocking and polled, so that one replica's failure releases the rest.
#include "cuda/nccl_sum.h"

#include <nccl.h>

#include <cstring>

#include "cuda/cuda_stream.h"

namespace tutti::gpu {
namespace {

void check(ncclResult_t status, std::string_view call) {
  if (status == ncclSuccess || status == ncclInProgress) return;
  throw TrainingFault("{} failed: {}. NCCL_DEBUG=WARN says more. {}", call,
                      ncclGetErrorString(status), kLinkAdvice);
}

class NcclSum final : public Communicator {
 public:
  explicit NcclSum(NcclPeer peer) : peer_(std::move(peer)) {}
  ~NcclSum() override { abort(); }
  NcclSum(const NcclSum&) = delete;
  NcclSum& operator=(const NcclSum&) = delete;

  int rank() const override { return peer_.rank; }
  int size() const override { return peer_.size; }
  void meet() override { peer_.threads->meet(rank(), 0); }

  void connect() override {
    ncclUniqueId id{};
    if (peer_.ticket.size() != sizeof(id)) throw Error("the NCCL ticket has the wrong length");
    std::memcpy(&id, peer_.ticket.data(), sizeof(id));
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    meet();
    check(ncclCommInitRankConfig(&link_, size(), id, rank(), &config), "ncclCommInitRankConfig");
    settle("connecting the GPUs");
    meet();
  }

  void disconnect() override {
    check(ncclCommFinalize(link_), "ncclCommFinalize");
    settle("disconnecting the GPUs");
    check(ncclCommDestroy(std::exchange(link_, nullptr)), "ncclCommDestroy");
  }

  void sum(std::span<std::int64_t> values, Stream& stream) override {
    // A thread that is still allocating could deadlock with a collective that another has begun.
    peer_.threads->meet(rank(), std::ssize(values));
    check(ncclAllReduce(values.data(), values.data(), values.size(), ncclInt64, ncclSum, link_,
                        dynamic_cast<CudaStream&>(stream).handle()),
          "ncclAllReduce");
    // Until then the kernel is not on the stream, and later work could overtake it.
    settle("queuing a sum");
  }

  void wait(Stream& stream) override {
    auto* const handle = dynamic_cast<CudaStream&>(stream).handle();
    poll([&] {
      if (has_ended(cudaStreamQuery(handle), "queued work")) return true;
      state("a sum over the GPUs");
      return false;
    });
  }

  void abandon() noexcept override {
    peer_.threads->abandon(rank());
    abort();
  }

 private:
  /// Throws if NCCL or another replica has failed.
  ncclResult_t state(std::string_view what) const {
    peer_.threads->check();
    ncclResult_t result = ncclSuccess;
    check(ncclCommGetAsyncError(link_, &result), "ncclCommGetAsyncError");
    check(result, what);
    return result;
  }

  void settle(std::string_view what) const {
    poll([&] { return state(what) == ncclSuccess; });
  }

  void abort() noexcept {
    if (link_ != nullptr) ncclCommAbort(std::exchange(link_, nullptr));
  }

  NcclPeer peer_;
  ncclComm_t link_ = nullptr;
};

}  // namespace

std::string make_nccl_ticket() {
  ncclUniqueId id{};
  check(ncclGetUniqueId(&id), "ncclGetUniqueId");
  return {reinterpret_cast<const char*>(&id), sizeof(id)};
}

std::unique_ptr<Communicator> make_nccl_sum(NcclPeer peer) {
  return std::make_unique<NcclSum>(std::move(peer));
}

std::string nccl_version() {
  int code = 0;
  check(ncclGetVersion(&code), "ncclGetVersion");
  return fmt::format("NCCL {}.{}.{}", code / 10000, code / 100 % 100, code % 100);
}

}  // namespace tutti::gpu
