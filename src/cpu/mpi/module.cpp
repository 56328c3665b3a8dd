// Processes on MPI. This is a module, so that tutti needs MPI's libraries only under a launcher.
#include <mpi.h>

#include <array>
#include <cstdlib>
#include <list>

#include "core/error.h"
#include "device/processes.h"

namespace tutti::cpu {
namespace {

void check(int status, const char* call) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw TrainingFault("{} failed: {}", call, text.data());
}

class MpiProcesses final : public Processes {
 public:
  MpiProcesses() {
#ifdef OPEN_MPI
    // It would end the process, with the advice to rebuild it.
    if (std::getenv("SLURM_STEP_NUM_TASKS") != nullptr && std::getenv("PMIX_RANK") == nullptr) {
      throw InputError(
          "srun started several tasks without PMIx, so they cannot join; use srun --mpi=pmix, or "
          "set TUTTI_NO_MPI=1 if they are separate runs");
    }
#endif
    int threading = 0;
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &threading), "MPI_Init_thread");
    if (threading < MPI_THREAD_MULTIPLE) {
      throw Error("this MPI lacks MPI_THREAD_MULTIPLE, which tutti needs to watch for hangs");
    }
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm host = MPI_COMM_NULL;
    check(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host),
          "MPI_Comm_split_type");
    MPI_Comm_rank(host, &local_rank_);
    MPI_Comm_free(&host);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  int local_rank() const override { return local_rank_; }

  // Unsigned, so that checksums may wrap.
  void all_reduce(std::span<std::int64_t> values) override {
    check(MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_UINT64_T,
                        MPI_SUM, MPI_COMM_WORLD),
          "MPI_Allreduce");
  }

  void broadcast(std::span<char> bytes, int from) override {
    check(MPI_Bcast(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, from, MPI_COMM_WORLD),
          "MPI_Bcast");
  }

  // A message that cannot be delivered is no error here: its absence is what a watchdog looks for.
  void post(int to, std::string text) override {
    posted_.remove_if([](Posted& earlier) {
      int done = 0;
      return MPI_Test(&earlier.request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS || done != 0;
    });
    Posted& posted = posted_.emplace_back(Posted{std::move(text), MPI_REQUEST_NULL});
    MPI_Isend(posted.text.data(), static_cast<int>(posted.text.size()), MPI_BYTE, to, 0,
              MPI_COMM_WORLD, &posted.request);
  }

  std::optional<Message> receive() override {
    // A probe that finds nothing is what makes MPI look at the network, so it takes a few.
    int found = 0;
    MPI_Status status;
    for (int tries = 0; tries < 20 && found == 0; ++tries) {
      MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &status);
    }
    if (found == 0) return std::nullopt;
    int length = 0;
    MPI_Get_count(&status, MPI_BYTE, &length);
    Message message{status.MPI_SOURCE, std::string(length, '\0')};
    MPI_Recv(message.text.data(), length, MPI_BYTE, message.from, 0, MPI_COMM_WORLD, &status);
    return message;
  }

  void finish() override {
    for (Posted& posted : posted_) {
      if (posted.request != MPI_REQUEST_NULL) MPI_Request_free(&posted.request);
    }
    check(MPI_Finalize(), "MPI_Finalize");
  }

  void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

 private:
  struct Posted {
    std::string text;
    MPI_Request request;
  };

  int rank_ = 0;
  int size_ = 0;
  int local_rank_ = 0;
  std::list<Posted> posted_;
};

}  // namespace
}  // namespace tutti::cpu

tutti::Processes* tutti_join_processes() {
  static tutti::cpu::MpiProcesses processes;
  return &processes;
}
