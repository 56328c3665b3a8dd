// NCCL's calls are made non-blocking and polled, so that one replica's failure releases the rest.
#include "cuda/nccl_all_reduce.h"

#include <nccl.h>

#include <array>
#include <cstdlib>
#include <cstring>

#include "cuda/cuda_stream.h"

namespace tutti::gpu {
namespace {

void check_nccl(ncclResult_t status, std::string_view call) {
  if (status == ncclSuccess || status == ncclInProgress) return;
  throw TrainingFault("{} failed: {}. NCCL_DEBUG=WARN says more. {}", call,
                      ncclGetErrorString(status), kLinkAdvice);
}

using Ticket = std::array<ncclUniqueId, 2>;

int version_code() {
  int code = 0;
  check_nccl(ncclGetVersion(&code), "ncclGetVersion");
  return code;
}

/// Kernels of two communicators can deadlock unless every GPU starts them in one order. NCCL sees
/// to that from 2.26 on, if it is asked before its first use.
bool orders_launches() {
  static const bool ordered =
      version_code() >= 22600 && ::setenv("NCCL_LAUNCH_ORDER_IMPLICIT", "1", 1) == 0;
  return ordered;
}

class NcclAllReduce final : public Communicator {
 public:
  explicit NcclAllReduce(NcclPeer peer) : peer_(std::move(peer)) {}
  ~NcclAllReduce() override { abort(); }
  NcclAllReduce(const NcclAllReduce&) = delete;
  NcclAllReduce& operator=(const NcclAllReduce&) = delete;

  int rank() const override { return peer_.rank; }
  int size() const override { return peer_.size; }
  void thread_barrier() override { peer_.threads->arrive_and_wait(rank(), 0); }

  bool has_second_link() const override { return peer_.second_link; }

  void connect() override {
    Ticket ids{};
    if (peer_.ticket.size() != sizeof(ids)) throw Error("the NCCL ticket has the wrong length");
    std::memcpy(ids.data(), peer_.ticket.data(), sizeof(ids));
    for (std::size_t i = 0; i < (peer_.second_link ? 2U : 1U); ++i) {
      ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
      config.blocking = 0;
      thread_barrier();
      check_nccl(ncclCommInitRankConfig(&links_.at(i), size(), ids.at(i), rank(), &config),
                 "ncclCommInitRankConfig");
      settle("connecting the GPUs");
    }
    thread_barrier();
  }

  void disconnect() override {
    for (ncclComm_t& link : links_) {
      if (link == nullptr) continue;
      check_nccl(ncclCommFinalize(link), "ncclCommFinalize");
      settle("disconnecting the GPUs");
      check_nccl(ncclCommDestroy(std::exchange(link, nullptr)), "ncclCommDestroy");
    }
  }

  void all_reduce(std::span<std::int64_t> values, Stream& stream) override {
    sum_over(links_.front(), values, stream);
  }

  void all_reduce_aside(std::span<std::int64_t> values, Stream& stream) override {
    sum_over(peer_.second_link ? links_.back() : links_.front(), values, stream);
  }

  void wait(Stream& stream) override {
    auto* const handle = dynamic_cast<CudaStream&>(stream).handle();
    poll([&] {
      if (has_ended(cudaStreamQuery(handle), "queued work")) return true;
      is_settled("a sum over the GPUs");
      return false;
    });
  }

  void abandon() noexcept override {
    peer_.threads->abandon(rank());
    abort();
  }

 private:
  void sum_over(ncclComm_t link, std::span<std::int64_t> values, Stream& stream) {
    // A thread that is still allocating could deadlock with a collective that another has begun.
    peer_.threads->arrive_and_wait(rank(), std::ssize(values));
    check_nccl(ncclAllReduce(values.data(), values.data(), values.size(), ncclInt64, ncclSum, link,
                             dynamic_cast<CudaStream&>(stream).handle()),
               "ncclAllReduce");
    // Until then the kernel is not on the stream, and later work could overtake it. This also
    // gives the two links' kernels one order on all ranks.
    settle("queuing a sum");
  }

  /// Whether no call is in progress. Throws if NCCL or another replica has failed.
  bool is_settled(std::string_view what) const {
    peer_.threads->check();
    bool settled = true;
    for (ncclComm_t link : links_) {
      ncclResult_t result = ncclSuccess;
      if (link != nullptr)
        check_nccl(ncclCommGetAsyncError(link, &result), "ncclCommGetAsyncError");
      check_nccl(result, what);
      settled = settled && result == ncclSuccess;
    }
    return settled;
  }

  void settle(std::string_view what) const {
    poll([&] { return is_settled(what); });
  }

  // Both at once: an abort may wait for the GPU, and so for the other link's kernel.
  void abort() noexcept {
    const auto end = [](ncclComm_t link) {
      if (link != nullptr) ncclCommAbort(link);
    };
    const auto [first, second] = std::exchange(links_, {});
    const std::jthread other = second != nullptr ? std::jthread(end, second) : std::jthread();
    end(first);
  }

  NcclPeer peer_;
  std::array<ncclComm_t, 2> links_{};
};

}  // namespace

std::string make_nccl_ticket() {
  orders_launches();
  Ticket ids{};
  for (ncclUniqueId& id : ids) check_nccl(ncclGetUniqueId(&id), "ncclGetUniqueId");
  return {reinterpret_cast<const char*>(ids.data()), sizeof(ids)};
}

std::unique_ptr<Communicator> make_nccl_sum(NcclPeer peer) {
  peer.second_link = orders_launches() && peer.second_link;
  return std::make_unique<NcclAllReduce>(std::move(peer));
}

std::string nccl_version() {
  const int code = version_code();
  return fmt::format("NCCL {}.{}.{}", code / 10000, code / 100 % 100, code % 100);
}

}  // namespace tutti::gpu
