// Non-blocking NCCL between the threads of one process. A sum reaches its stream only once the
// caller has polled for it, as with the real library.
#include <nccl.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>

#include "machine.h"

using namespace tutti::stand_in;

namespace {

struct Part {
  std::uint64_t* values;
  std::size_t count;
  cudaStream_t stream;
  std::size_t position;
};

struct Collective {
  std::vector<Part> parts;
  /// From 1.
  std::size_t number = 0;
  /// Among those of all groups.
  int age = Machine()->calls["sums"]++;
  bool over = false;

  void end() { Machine()->collectives_in_flight -= std::exchange(over, true) ? 0 : 1; }
};

struct Group {
  std::size_t size;
  std::vector<int> gpus;
  std::deque<Collective> collectives;
};

/// Guarded by the machine's lock. A ticket holds an index into it.
std::deque<Group>& groups() {
  static std::deque<Group> groups;
  return groups;
}

bool try_to_sum(const Group& group, Collective& collective) {
  if (collective.over) return true;
  if (fault("hang " + std::to_string(collective.number))) return false;
  const bool corrupt = fault("sum " + std::to_string(collective.number));
  const auto reached = [](const Part& part) {
    return Machine::advance(part.stream, part.position);
  };
  if (collective.parts.size() < group.size || !std::ranges::all_of(collective.parts, reached))
    return false;
  for (std::size_t i = 0; i < collective.parts.front().count; ++i) {
    std::uint64_t total = 0;
    for (const Part& part : collective.parts) total += part.values[i];
    if (corrupt && i == collective.parts.front().count / 2) total ^= 1U;
    for (const Part& part : collective.parts) part.values[i] = total;
  }
  collective.end();
  const auto earlier = [&](const Collective& other) {
    return !other.over && other.age < collective.age;
  };
  for (const Group& each : groups()) {
    if (std::ranges::any_of(each.collectives, earlier))
      ++Machine()->calls["sums that end before an earlier one"];
  }
  return true;
}

}  // namespace

struct ncclComm {
  Group& group;
  int gpu;
  std::size_t issued = 0;
  std::optional<Part> waiting;

  void issue(Part part) {
    if (issued == group.collectives.size()) {
      group.collectives.emplace_back().number = issued + 1;
      ++Machine()->collectives_in_flight;
    }
    Collective& collective = group.collectives[issued++];
    require(collective.parts.empty() || collective.parts.front().count == part.count,
            "ranks disagree on a collective");
    part.position = part.stream->queued();
    collective.parts.push_back(part);
    part.stream->queue.emplace_back(
        [&all = group, &collective] { return try_to_sum(all, collective); });
  }
};

ncclResult_t ncclGetVersion(int* version) {
  *version = 22600;
  return ncclSuccess;
}

const char* ncclGetErrorString(ncclResult_t /*result*/) { return "an error of the stand-in"; }

ncclResult_t ncclGetUniqueId(ncclUniqueId* uniqueId) {
  const Machine machine;
  const std::size_t index = groups().size();
  groups().emplace_back();
  std::memcpy(uniqueId, &index, sizeof(index));
  return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int nranks, ncclUniqueId commId, int /*rank*/,
                                    ncclConfig_t* config) {
  const Machine machine;
  std::size_t index = 0;
  std::memcpy(&index, &commId, sizeof(index));
  require(index < groups().size(), "the stand-in cannot join processes");
  require(std::getenv("NCCL_LAUNCH_ORDER_IMPLICIT") != nullptr,
          "communicators that share a GPU need their launches ordered");
  require(config->blocking == 0, "blocking NCCL calls have no time limit");
  Group& group = groups()[index];
  require(std::ranges::count(group.gpus, this_thread().gpu) == 0, "duplicate GPU detected");
  group.size = nranks;
  group.gpus.push_back(this_thread().gpu);
  *comm = new ncclComm{group, this_thread().gpu};
  return ncclInProgress;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* asyncError) {
  const Machine machine;
  *asyncError =
      comm->waiting || comm->group.gpus.size() < comm->group.size ? ncclInProgress : ncclSuccess;
  if (const auto part = std::exchange(comm->waiting, {})) comm->issue(*part);
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* sendbuff, void* recvbuff, size_t count,
                           ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                           cudaStream_t stream) {
  const Machine machine("ncclAllReduce");
  require(sendbuff == recvbuff && datatype == ncclInt64 && op == ncclSum,
          "only int64 sums are exact");
  require(!comm->waiting && comm->group.gpus.size() == comm->group.size,
          "the last call must have ended");
  require(stream->gpu == comm->gpu && stream->capture == nullptr,
          "a collective needs an uncaptured stream on its rank's GPU");
  machine.require_on_gpu(recvbuff, count * sizeof(std::uint64_t), comm->gpu);
  comm->waiting = {static_cast<std::uint64_t*>(recvbuff), count, stream};
  return ncclInProgress;
}

ncclResult_t ncclCommFinalize(ncclComm_t comm) {
  const Machine machine;
  require(std::ranges::all_of(comm->group.collectives, &Collective::over),
          "a collective is still in flight");
  return ncclInProgress;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  delete comm;
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  const Machine machine;
  for (Collective& collective : comm->group.collectives) collective.end();
  return ncclCommDestroy(comm);
}
