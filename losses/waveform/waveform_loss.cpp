#include "losses/waveform/waveform_loss.h"

#include "graph/pass.h"
#include "ops/reduce/objective_kernels.h"

namespace tutti::losses {
namespace {

struct KnownTotals {
  static constexpr const char* kName = "known_totals";
  Value sums, totals;
  std::vector<double> values;

  void forward(Pass& pass) const {
    auto* to = pass.write<double>(totals);
    for (const double value : values) pass.run(ops::StoreDouble{to++, value}, 1);
  }
  void backward(Pass& pass) const { pass.hand_gradient(totals, sums); }
};

}  // namespace

std::vector<Value> LossPiece::totals_for(std::vector<Value> sums) const {
  if (totals.empty()) return sums;
  auto next = totals.begin();
  for (Value& each : sums) {
    const Value known = each.graph().tensor(each.shape(), Type::Double);
    each.graph().add(KnownTotals{each, known, {next, next + each.count()}}, {each}, {known});
    next += each.count();
    each = known;
  }
  return sums;
}

LossPiece whole_signal(Value waveforms) { return {waveforms.extent(1), {0, waveforms.extent(1)}}; }

}  // namespace tutti::losses
