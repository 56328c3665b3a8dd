#include "cpu/mpi/process_all_reduce.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "core/heartbeat.h"

namespace tutti::cpu {
namespace {

class ProcessAllReduce final : public Communicator {
 public:
  explicit ProcessAllReduce(Processes& processes) : processes_(processes) {}

  int rank() const override { return processes_.rank(); }
  int size() const override { return processes_.size(); }
  void thread_barrier() override {}
  // The job as a whole ends the others.
  void abandon() noexcept override {}

  // In pieces, so that a slow network still shows progress and MPI's own buffers stay small.
  void all_reduce(std::span<std::int64_t> values, Stream& /*stream*/) override {
    constexpr std::size_t kPiece = std::size_t{1} << 20U;
    for (std::size_t first = 0; first < values.size(); first += kPiece) {
      processes_.all_reduce(values.subspan(first, std::min(kPiece, values.size() - first)));
      beat();
    }
  }

 private:
  Processes& processes_;
};

/// The shell of `srun --pty` is one task of several, but what is typed there runs alone. Steps that
/// are started from that shell inherit its variables, but not its terminal.
bool typed_in_slurm_shell() {
  if (std::getenv("SLURM_PTY_PORT") == nullptr) return false;
  std::string parent;
  std::ifstream(fmt::format("/proc/{}/comm", ::getppid())) >> parent;
  if (parent == "slurmstepd") return false;
  return std::getenv("PMIX_RANK") == nullptr || std::ifstream("/dev/tty").is_open();
}

}  // namespace

int launched_processes() {
  if (std::getenv("TUTTI_NO_MPI") != nullptr) return 1;
  if (std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr && typed_in_slurm_shell()) return 1;
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* count = std::getenv(name)) return std::max(1, std::atoi(count));
  }
  return 1;
}

Processes& join_processes() {
  // Not through the run path, which a sanitizer's own dlopen would hide.
  const auto root = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  // Globally, since MPI's plug-ins look for its symbols there.
  void* module = ::dlopen((root / "lib/libtutti_mpi_module.so").c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* entry = module != nullptr ? ::dlsym(module, "tutti_join_processes") : nullptr;
  if (entry == nullptr) {
    throw Error(
        "this is one of {} processes, but MPI does not load: {}. Install Open MPI, and "
        "build tutti with it; or, if they are separate runs, set TUTTI_NO_MPI=1",
        launched_processes(), ::dlerror());
  }
  Processes& processes = *reinterpret_cast<decltype(&tutti_join_processes)>(entry)();
  if (processes.size() != launched_processes()) {
    throw InputError(
        "{} processes were started, but MPI joins only {}; use Open MPI's mpirun, or srun "
        "--mpi=pmix",
        launched_processes(), processes.size());
  }
  return processes;
}

std::unique_ptr<Communicator> make_process_all_reduce(Processes& processes) {
  return std::make_unique<ProcessAllReduce>(processes);
}

}  // namespace tutti::cpu
