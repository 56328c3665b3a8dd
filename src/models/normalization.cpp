#include "models/normalization.h"

#include "ops/deviation.h"
#include "ops/multiply.h"
#include "ops/running_level.h"
#include "ops/scale.h"

namespace tutti {

Normalization read_normalization(const Table& model, Normalization fallback) {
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
    const auto [signal, level] = level_as_it_runs(x, sample_rate);
    const Value y = network(signal);
    return fits(y) ? multiply(y, level) : y;
  }
  const Value level = deviation(x, sample_rate);
  const Value y = network(divide_by_level(x, level, kLevelOffset));
  return fits(y) ? multiply_by_level(y, level, output_offset) : y;
}

}  // namespace tutti
