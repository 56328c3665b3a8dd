#include "models/audio/normalization.h"

#include "ops/elementwise/arithmetic.h"
#include "ops/elementwise/scale.h"
#include "ops/norm/deviation.h"
#include "ops/norm/running_level.h"

namespace tutti::models {

Normalization read_normalization(const recipe::Table& model, Normalization fallback) {
  if (model.has("normalize") ? model.holds_text("normalize") : fallback == Normalization::Running) {
    if (model.text("normalize", "running") == "running") return Normalization::Running;
    model.fail("normalize", R"(must be "running", true or false)");
  }
  return model.flag("normalize", fallback == Normalization::Whole) ? Normalization::Whole
                                                                   : Normalization::None;
}

Value normalized(Value x, Normalization kind, Index sample_rate, float output_offset,
                 const std::function<Value(Value)>& network) {
  if (kind == Normalization::None) return network(x);
  // An output of another shape is left for the caller to refuse.
  const auto fits = [&](Value y) { return y.shape() == x.shape(); };
  if (kind == Normalization::Running) {
    const auto [signal, level] = ops::level_as_it_runs(x, sample_rate);
    const Value y = network(signal);
    return fits(y) ? ops::multiply(y, level) : y;
  }
  const Value level = ops::deviation(x, sample_rate);
  const Value y = network(ops::divide_by_level(x, level, kLevelOffset));
  return fits(y) ? ops::multiply_by_level(y, level, output_offset) : y;
}

}  // namespace tutti::models
