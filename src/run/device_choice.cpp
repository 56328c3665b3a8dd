#include "run/device_choice.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "core/resources.h"
#include "core/terminal.h"
#include "cpu/cpu_device.h"
#include "cpu/mpi/process_all_reduce.h"
#include "cpu/thread_all_reduce.h"
#include "engine/guards/self_test.h"

namespace tutti::run {
namespace {

bool uses_cudnn() { return std::getenv("TUTTI_NO_CUDNN") == nullptr; }

}  // namespace

void as_job(double timeout_seconds, const std::function<void(engine::Job&)>& work) {
  engine::Job job(timeout_seconds);
  job.perform(cpu::launched_processes() > 1 ? cpu::join_processes : nullptr, [&] { work(job); });
}

void check_replicas(Index replicas, const engine::TrainOptions& options) {
  if (replicas <= options.shards) return;
  throw InputError(
      "{} replicas are more than train.shards = {}; raise that key, which changes the result's "
      "bits, or use fewer replicas",
      replicas, options.shards);
}

void DeviceChoice::choose_backend() {
  if (device_ == "cpu") return;
  const gpu::CudaSearch search = gpu::find_cuda();
  cuda_ = search.backend;
  if (cuda_ != nullptr) return;
  if (device_ == "cuda") throw InputError("--device cuda: {}; use --device cpu", search.reason);
  if (search.broken) {
    throw Error("NVIDIA's driver is installed, but {}. Mend that, or use --device cpu",
                search.reason);
  }
  reason_ = ", since " + search.reason;
}

gpu::CudaOptions DeviceChoice::cuda_options(bool tf32) const {
  return {.tf32 = tf32, .cudnn = uses_cudnn(), .graphs = !no_graphs_, .overlap = !no_overlap_};
}

Index DeviceChoice::available() const {
  return cuda_ != nullptr ? cuda_->gpu_count() : available_cores();
}

Index DeviceChoice::count(Index most, const engine::Job& job) const {
  if (job.processes() == nullptr) return replicas_ > 0 ? replicas_ : std::min(available(), most);
  const Index processes = job.processes()->size();
  if (replicas_ > 0 && replicas_ != processes) {
    throw InputError("--replicas {} does not fit: each of the {} processes is one replica",
                     replicas_, processes);
  }
  return processes;
}

std::vector<Placement> DeviceChoice::place(Index replicas, bool tf32) const {
  const auto threads = static_cast<int>(replicas);
  return cuda_ != nullptr ? cuda_->place(threads, cuda_options(tf32))
                          : cpu::place_on_host(std::make_shared<cpu::CpuDevice>(), threads);
}

Placement DeviceChoice::join(bool tf32, engine::Job& job) const {
  Processes& processes = *job.processes();
  const std::string backend = cuda_ != nullptr ? "a GPU" : "the CPU";
  if (const std::string leaders = job.share(backend); leaders != backend) {
    throw InputError("it would run on {}{}, but replica 0 on {}; choose one with --device", backend,
                     reason_, leaders);
  }
  if (cuda_ == nullptr)
    return {std::make_shared<cpu::CpuDevice>(), cpu::make_process_all_reduce(processes)};

  const int gpu = processes.local_rank() % cuda_->gpu_count();
  const std::vector<std::string> gpus = job.all_gather(cuda_->identity(gpu));
  if (std::set(gpus.begin(), gpus.end()).size() < gpus.size()) {
    notice("some processes share a GPU, so sums go through MPI instead of NCCL");
    return cuda_->join_through_host(gpu, cpu::make_process_all_reduce(processes),
                                    cuda_options(tf32));
  }
  const std::string ticket = job.share(job.leads() ? cuda_->make_ticket() : "");
  return cuda_->join(gpu, processes.rank(), processes.size(), ticket, cuda_options(tf32));
}

std::vector<Placement> DeviceChoice::open(Index replicas, bool tf32, engine::Job& job) const {
  std::vector<Placement> placements;
  if (job.processes() == nullptr) {
    placements = place(replicas, tf32);
  } else {
    placements.push_back(join(tf32, job));
  }
  if (const auto warning = mixed_models_warning(placements)) warn(*warning);
  return placements;
}

std::shared_ptr<Device> DeviceChoice::open_one() {
  choose_backend();
  std::shared_ptr<Device> device = place(1, false).front().device;
  if (device_ == "auto") notice(fmt::format("device: {}{}", device->name(), reason_));
  device->enter();
  return device;
}

std::vector<Placement> DeviceChoice::open_all(engine::Job& job, Index items) {
  choose_backend();
  if (device_ == "auto") {
    notice(fmt::format("device: {}{}", cuda_ != nullptr ? "cuda" : "cpu", reason_));
  }
  return open(count(items, job), false, job);
}

std::vector<Placement> DeviceChoice::open_replicas(const engine::TrainOptions& options,
                                                   engine::Job& job) {
  choose_backend();
  const Index replicas = count(options.shards, job);
  check_replicas(replicas, options);
  notice(fmt::format("device: {}{}; {}{} for {}", cuda_ != nullptr ? "cuda" : "cpu", reason_,
                     counted(replicas, "replica"), job.processes() != nullptr ? " over MPI" : "",
                     counted(options.shards, "shard")));
  if (replicas_ == 0 && job.processes() == nullptr && replicas < available()) {
    notice(fmt::format("train.shards = {} leaves {} idle; raise it to use them", options.shards,
                       counted(available() - replicas, cuda_ != nullptr ? "GPU" : "core")));
  }
  return open(replicas, options.tf32, job);
}

Machine DeviceChoice::agree_on_machine(std::span<const Placement> placements, engine::Job& job,
                                       const std::string& algorithms) const {
  Device& device = *placements.front().device;
  Machine own{build_, device.model(), cuda_ != nullptr ? cuda_->libraries() : cpu::cpu_libraries(),
              engine::arithmetic_fingerprint(device), algorithms};
  std::erase_if(own.libraries,
                [](const std::string& name) { return name.starts_with("cuDNN") && !uses_cudnn(); });
  const std::vector<std::string> all = job.all_gather(own.text());
  const Machine first = Machine::from_text(all.front());
  std::set<std::string> said{""};
  for (std::size_t rank = 1; rank < all.size(); ++rank) {
    const Machine other = Machine::from_text(all[rank]);
    const std::string difference = other.difference_from(first);
    const std::string text =
        fmt::format("replica {} differs from replica 0 in {}", rank, difference);
    if (other.build != first.build) throw InputError("{}; use one build on all hosts", text);
    if (said.insert(difference).second)
      warn(text + ", so the bits will depend on which runs each shard");
  }
  return own;
}

}  // namespace tutti::run
