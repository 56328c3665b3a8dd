// The weights, their gradient and the optimizer's state. Each replica has its own, unless the
// replicas share memory. Then they have one between them, and each updates a part.
#pragma once

#include <mutex>

#include "engine/distributed/collectives.h"
#include "engine/train_options.h"
#include "graph/parameters.h"

namespace tutti::engine {

struct ModelMemory {
  /// `header` words lie in front of the gradient.
  ModelMemory(const TrainOptions& options, const ParameterLayout& parameters, Index header,
              Device& device);
  /// What the constructor allocates, to within alignment.
  static Index bytes_needed(const TrainOptions& options, const ParameterLayout& parameters);

  Buffer weights;
  Buffer sums;
  Buffer optimizer;
  /// Of the first phase. Empty unless the recipe asks for one.
  Buffer average;
  Buffer norm_scratch;
  std::int64_t* gradient;
  std::array<std::mutex, 64> gradient_locks;
};

/// For the optimizers of one replica.
Index optimizer_scratch_bytes(const TrainOptions& options, const ParameterLayout& parameters);

/// What an accepted step does in one phase.
struct PhaseUpdate {
  /// What the gradient is multiplied by.
  double gradient_scale = 0;
  double lr = 0;
  /// Counts the phase's updates, from 1.
  Index number = 1;
};

/// One replica's hold on the memory. All replicas must make the same calls that change it.
class ModelState {
 public:
  ModelState(const TrainOptions& options, const ParameterLayout& parameters,
             std::shared_ptr<ModelMemory> memory, bool shared, Device& device,
             Collectives& collectives);

  ModelMemory& memory() const { return *memory_; }
  bool is_shared() const { return shared_; }

  /// Without `optimizer` its state is zero, and without `average` that is the weights.
  void load(std::span<const float> weights, std::span<const float> optimizer,
            std::span<const float> average);
  void clear_gradient();
  /// These two need the whole gradient, so a collective must lie between the shards and them.
  /// Each is for as many phases as it is given.
  void queue_squared_norms(std::span<double> results);
  void update(std::span<const PhaseUpdate> updates);

 private:
  /// What the optimizer takes in one call.
  struct Piece {
    Range range;
    /// 0 unless it is one whole parameter.
    Index rows = 0;
  };

  /// Of the flat arrays.
  struct PhasePart {
    Range whole;
    /// What this replica writes.
    Range own;
    /// What is learnt of that. A whole parameter belongs to the part that it starts in.
    std::vector<Piece> learnt;
  };

  /// Waits for the others that share the memory.
  void thread_barrier();

  const TrainOptions& options_;
  std::shared_ptr<ModelMemory> memory_;
  bool shared_;
  Collectives& collectives_;
  Index values_;
  std::vector<PhasePart> parts_;
  Buffer scratch_;
};

}  // namespace tutti::engine
