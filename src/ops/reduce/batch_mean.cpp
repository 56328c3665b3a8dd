#include "ops/reduce/batch_mean.h"

#include "graph/pass.h"
#include "ops/reduce/batch_mean_kernels.h"

namespace tutti::ops {
namespace {

struct ShardTotals {
  static constexpr const char* kName = "shard_totals";
  Value per_example, gathered;
  Index examples, k;

  void forward(Pass& pass) const {
    pass.run(FillSlot{pass.read<double>(per_example), pass.own_slot(gathered), examples, k}, k + 1);
  }

  void backward(Pass& pass) const {
    pass.run(SpreadSlotGradient{pass.gradient<double>(gathered),
                                pass.input_gradient<double>(per_example), k},
             {examples, k});
  }
};

struct BatchMean {
  static constexpr const char* kName = "batch_mean";
  Value gathered, mean;
  Index k;
  bool divide;

  void forward(Pass& pass) const {
    pass.run(AverageSlots{pass.read<double>(gathered), pass.write<double>(mean), pass.shards(), k,
                          divide},
             k);
  }

  void backward(Pass& pass) const {
    pass.run(AverageSlotsBackward{pass.read<double>(gathered), pass.gradient<double>(mean),
                                  pass.input_gradient<double>(gathered), pass.shards(), k, divide},
             k + 1);
  }
};

Value over_batch(Value per_example, bool divide) {
  Graph& graph = per_example.graph();
  const Index k = per_example.extent(1);
  const Value gathered = graph.all_gather(k + 1);
  graph.add(ShardTotals{per_example, gathered, per_example.extent(0), k}, {per_example},
            {gathered});
  const Value mean = graph.tensor({1, k}, Type::Double);
  graph.add(BatchMean{gathered, mean, k, divide}, {gathered}, {mean});
  return mean;
}

}  // namespace

Value batch_mean(Value per_example) { return over_batch(per_example, true); }

Value batch_total(Value per_example) { return over_batch(per_example, false); }

}  // namespace tutti::ops
