// A graph made ready to run: its forward and backward steps in order, cut into stretches between
// collectives, with a place in memory for every tensor. It holds no device memory itself.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "device/device.h"
#include "graph/graph.h"

namespace tutti {

/// A piece of memory that steps use.
struct Block {
  enum class Home { Arena, Weights, Gathered };
  Home home = Home::Arena;
  Index bytes = 0;
  /// Empty for scratch memory.
  std::optional<Type> type;
  /// Bytes from the start of its home.
  Index offset = 0;
  /// The steps between which it holds data.
  int first_step = -1;
  int last_step = -1;
};

struct Step {
  enum class Kind { Forward, Backward, AddGradients, Accumulate };
  Kind kind;
  /// The node; for the last two kinds, the tensor.
  int index;
  /// Of the backward pass that it is part of.
  int phase = 0;
  /// In the order in which the step asks for them; -1 where it is told that there is none.
  std::vector<int> blocks;
  std::vector<int> born;
  /// Gradients that it adds to.
  std::vector<int> updated;
  std::vector<int> dying;
  /// Of its matrix products and convolutions, by their definitions.
  double flops = 0;
  /// Steps that accumulate run in groups. The first has the group's size, and the others 0.
  int group = 0;
};

/// Steps that one shard can run without hearing from the others.
struct Stretch {
  Range steps;
  /// The part of the all-gather buffer, in doubles, that must be summed before the next stretch.
  Range gathered;
  /// The part of the flat gradient that this shard has now finished with.
  Range gradient;
};

struct Plan {
  std::unique_ptr<const Graph> graph;
  DeviceTraits traits;
  Index shards = 1;

  std::vector<Block> blocks;
  std::vector<Step> steps;
  /// Their number, all-gather buffers and gradients do not depend on the size of the shard.
  std::vector<Stretch> stretches;
  /// Of a translatable graph: the first steps, which give the static values. These stay in memory,
  /// so a later run with the same weights can leave the steps out.
  Index static_steps = 0;
  /// For each tensor, the block of its data and of its gradient, or -1.
  std::vector<int> data;
  std::vector<int> gradients;

  Workload workload;
  Index arena_bytes = 0;
  Index gathered_size = 0;
};

const char* name_of(const Graph& graph, const Step& step);

Plan make_plan(std::unique_ptr<const Graph> graph, const DeviceTraits& traits, Index shards);

}  // namespace tutti
