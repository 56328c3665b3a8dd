#include "losses/waveform/waveform_loss.h"

#include "graph/pass.h"
#include "ops/reduce/objective_kernels.h"

namespace tutti::losses {
namespace {

struct KnownTotals {
  static constexpr const char* kName = "known_totals";
  Value sums, totals;
  std::vector<double> values;

  void forward(Pass& pass) const { store_doubles(pass, values, pass.write<double>(totals)); }
  void backward(Pass& pass) const { pass.hand_gradient(totals, sums); }
};

}  // namespace

Value LossPiece::totals_for(Value sums) const {
  if (totals.empty()) return sums;
  const Value known = sums.graph().tensor(sums.shape(), Type::Double);
  sums.graph().add(KnownTotals{sums, known, totals}, {sums}, {known});
  return known;
}

LossPiece whole_signal(Value waveforms) { return {waveforms.extent(1), {0, waveforms.extent(1)}}; }

void store_doubles(Pass& pass, std::span<const double> values, double* to) {
  for (const double value : values) pass.run(ops::StoreDouble{to++, value}, 1);
}

}  // namespace tutti::losses
