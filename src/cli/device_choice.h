// The flags that say where to run, and the devices that they lead to.
#pragma once

#include <limits>

#include "cli/command.h"
#include "cuda/backend.h"
#include "engine/job.h"
#include "engine/train_options.h"
#include "report/run_description.h"

namespace tutti {

/// Under mpirun or srun, the job takes in all their processes.
void as_job(double timeout_seconds, const std::function<void(Job&)>& work);

/// Throws an InputError if the recipe has fewer shards.
void check_replicas(Index replicas, const TrainOptions& options);

class DeviceChoice {
 public:
  void declare_device(Arguments& arguments);
  void declare_count(Arguments& arguments, const char* help);
  void declare_fast_path(Arguments& arguments);
  /// All three.
  void declare_replicas(Arguments& arguments);

  Index replicas_or(Index fallback) const { return replicas_ > 0 ? replicas_ : fallback; }

  /// Entered by the calling thread.
  std::shared_ptr<Device> open_one();
  /// The replicas of this process.
  std::vector<Placement> open_replicas(const TrainOptions& options, Job& job);
  /// By default, no more than there are `items` to share out.
  std::vector<Placement> open_all(Job& job, Index items = std::numeric_limits<Index>::max());

  // These need a back end that has been opened.
  std::vector<Placement> place(Index replicas, bool tf32) const;
  /// Refuses processes of different builds, and warns of other differences that change the bits.
  Machine agree_on_machine(std::span<const Placement> placements, Job& job,
                           const std::string& algorithms = "") const;

 private:
  void choose_backend();
  CudaOptions cuda_options(bool tf32) const;
  Index available() const;
  /// How many replicas the job has, if `most` are wanted.
  Index count(Index most, const Job& job) const;
  std::vector<Placement> open(Index replicas, bool tf32, Job& job) const;
  Placement join(bool tf32, Job& job) const;

  std::string device_ = "auto";
  Index replicas_ = 0;
  bool no_graphs_ = false;
  bool no_overlap_ = false;
  /// Null on the CPU.
  const CudaBackend* cuda_ = nullptr;
  /// Why `auto` chose the CPU.
  std::string reason_;
};

}  // namespace tutti
