#include "ops/reduce/class_counts.h"

#include "graph/pass.h"
#include "ops/reduce/class_counts_kernels.h"

namespace tutti::ops {
namespace {

struct PredictedClasses {
  static constexpr const char* kName = "predicted_classes";
  Value logits, predicted;

  void forward(Pass& pass) const {
    pass.run(PickClass{pass.read(logits), pass.write(predicted), logits.extent(-1)},
             predicted.count());
  }
  void backward(Pass& /*pass*/) const {}
};

struct ClassCounts {
  static constexpr const char* kName = "class_counts";
  Value predicted, targets, counts;

  void forward(Pass& pass) const {
    pass.run(CountClass{pass.read(predicted), pass.read(targets), pass.write<double>(counts),
                        predicted.extent(1), counts.extent(1)},
             counts.count() / 3);
  }
  void backward(Pass& /*pass*/) const {}
};

}  // namespace

Value predicted_classes(Value logits) {
  const Index examples = logits.extent(0);
  const Value predicted =
      logits.graph().tensor({examples, logits.count() / examples / logits.extent(-1)});
  logits.graph().add(PredictedClasses{logits, predicted}, {logits}, {predicted});
  return predicted;
}

Value class_counts(Value predicted, Value targets, Index classes) {
  expect_shapes(predicted.count() == targets.count(), ClassCounts::kName, {predicted, targets});
  const Value counts = predicted.graph().tensor({predicted.extent(0), classes, 3}, Type::Double);
  predicted.graph().add(ClassCounts{predicted, targets, counts}, {predicted, targets}, {counts});
  return counts;
}

}  // namespace tutti::ops
