// From what the user asks for, to the devices and links of a job.
#pragma once

#include <limits>

#include "cuda/backend.h"
#include "engine/distributed/job.h"
#include "engine/train_options.h"
#include "run/run_description.h"

namespace tutti::run {

/// Under mpirun or srun, the job takes in all their processes.
void as_job(double timeout_seconds, const std::function<void(engine::Job&)>& work);

/// Throws an InputError if the recipe has fewer shards.
void check_replicas(Index replicas, const engine::TrainOptions& options);

class DeviceChoice {
 public:
  /// `build` is what the processes of a job must agree on.
  explicit DeviceChoice(std::string build) : build_(std::move(build)) {}

  Index replicas_or(Index fallback) const { return replicas_ > 0 ? replicas_ : fallback; }

  /// Entered by the calling thread.
  std::shared_ptr<Device> open_one();
  /// The replicas of this process.
  std::vector<Placement> open_replicas(const engine::TrainOptions& options, engine::Job& job);
  /// By default, no more than there are `items` to share out.
  std::vector<Placement> open_all(engine::Job& job,
                                  Index items = std::numeric_limits<Index>::max());

  engine::OpenReplicas opener() {
    return [this](engine::Job& job, Index items) { return open_all(job, items); };
  }

  // These need a back end that has been opened.
  std::vector<Placement> place(Index replicas, bool tf32) const;
  /// Refuses processes of different builds, and warns of other differences that change the bits.
  Machine agree_on_machine(std::span<const Placement> placements, engine::Job& job,
                           const std::string& algorithms = "") const;

 protected:
  // As the flags have them.
  std::string device_ = "auto";
  Index replicas_ = 0;
  bool no_graphs_ = false;
  bool no_overlap_ = false;

 private:
  void choose_backend();
  gpu::CudaOptions cuda_options(bool tf32) const;
  Index available() const;
  /// How many replicas the job has, if `most` are wanted.
  Index count(Index most, const engine::Job& job) const;
  std::vector<Placement> open(Index replicas, bool tf32, engine::Job& job) const;
  Placement join(bool tf32, engine::Job& job) const;

  std::string build_;
  /// Null on the CPU.
  const gpu::CudaBackend* cuda_ = nullptr;
  /// Why `auto` chose the CPU.
  std::string reason_;
};

}  // namespace tutti::run
