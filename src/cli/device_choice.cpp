#include "cli/device_choice.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "cli/build_info.h"
#include "core/resources.h"
#include "core/terminal.h"
#include "cpu/cpu_device.h"
#include "cpu/process_sum.h"
#include "cpu/shared_sum.h"
#include "engine/self_test.h"

namespace tutti {
namespace {

bool uses_cudnn() { return std::getenv("TUTTI_NO_CUDNN") == nullptr; }

}  // namespace

void as_job(double timeout_seconds, const std::function<void(Job&)>& work) {
  Job job(timeout_seconds);
  job.perform(launched_processes() > 1 ? join_processes : nullptr, [&] { work(job); });
}

void check_replicas(Index replicas, const TrainOptions& options) {
  if (replicas <= options.shards) return;
  throw InputError(
      "{} replicas are more than train.shards = {}; raise that key, which changes the result's "
      "bits, or use fewer replicas",
      replicas, options.shards);
}

void DeviceChoice::declare_device(Arguments& arguments) {
  arguments.choice("--device", device_, {"auto", "cpu", "cuda"},
                   "Where to run; auto, the default, takes GPUs if there are any");
}

void DeviceChoice::declare_count(Arguments& arguments, const char* help) {
  arguments.integer("--replicas", replicas_, 1, 1024, help);
}

void DeviceChoice::declare_fast_path(Arguments& arguments) {
  arguments.flag("--no-cuda-graphs", no_graphs_, "Launch each GPU kernel singly; same result");
  arguments.flag("--no-overlap", no_overlap_,
                 "Sum gradients only after the backward pass; same result");
}

void DeviceChoice::declare_replicas(Arguments& arguments) {
  declare_device(arguments);
  declare_count(arguments,
                "How many GPUs or threads share the work; the result is the same for any "
                "(default: all, up to train.shards)");
  declare_fast_path(arguments);
}

void DeviceChoice::choose_backend() {
  if (device_ == "cpu") return;
  const CudaSearch search = find_cuda();
  cuda_ = search.backend;
  if (cuda_ != nullptr) return;
  if (device_ == "cuda") throw InputError("--device cuda: {}; use --device cpu", search.reason);
  if (search.broken) {
    throw Error("NVIDIA's driver is installed, but {}. Mend that, or use --device cpu",
                search.reason);
  }
  reason_ = ", since " + search.reason;
}

CudaOptions DeviceChoice::cuda_options(bool tf32) const {
  return {.tf32 = tf32, .cudnn = uses_cudnn(), .graphs = !no_graphs_, .overlap = !no_overlap_};
}

Index DeviceChoice::available() const {
  return cuda_ != nullptr ? cuda_->gpu_count() : available_cores();
}

Index DeviceChoice::count(Index most, const Job& job) const {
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
                          : place_on_host(std::make_shared<CpuDevice>(), threads);
}

Placement DeviceChoice::join(bool tf32, Job& job) const {
  Processes& processes = *job.processes();
  const std::string backend = cuda_ != nullptr ? "a GPU" : "the CPU";
  if (const std::string leaders = job.share(backend); leaders != backend) {
    throw InputError("it would run on {}{}, but replica 0 on {}; choose one with --device", backend,
                     reason_, leaders);
  }
  if (cuda_ == nullptr) return {std::make_shared<CpuDevice>(), make_process_sum(processes)};

  const int gpu = processes.local_rank() % cuda_->gpu_count();
  const std::vector<std::string> gpus = job.gather(cuda_->identity(gpu));
  if (std::set(gpus.begin(), gpus.end()).size() < gpus.size()) {
    notice("some processes share a GPU, so sums go through MPI instead of NCCL");
    return cuda_->join_through_host(gpu, make_process_sum(processes), cuda_options(tf32));
  }
  const std::string ticket = job.share(job.leads() ? cuda_->make_ticket() : "");
  return cuda_->join(gpu, processes.rank(), processes.size(), ticket, cuda_options(tf32));
}

std::vector<Placement> DeviceChoice::open(Index replicas, bool tf32, Job& job) const {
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

std::vector<Placement> DeviceChoice::open_all(Job& job, Index items) {
  choose_backend();
  if (device_ == "auto") {
    notice(fmt::format("device: {}{}", cuda_ != nullptr ? "cuda" : "cpu", reason_));
  }
  return open(count(items, job), false, job);
}

std::vector<Placement> DeviceChoice::open_replicas(const TrainOptions& options, Job& job) {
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

Machine DeviceChoice::agree_on_machine(std::span<const Placement> placements, Job& job,
                                       const std::string& algorithms) const {
  Device& device = *placements.front().device;
  Machine own{build_text(), device.model(), cuda_ != nullptr ? cuda_->libraries() : cpu_libraries(),
              arithmetic_fingerprint(device), algorithms};
  std::erase_if(own.libraries,
                [](const std::string& name) { return name.starts_with("cuDNN") && !uses_cudnn(); });
  const std::vector<std::string> all = job.gather(own.text());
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

}  // namespace tutti
