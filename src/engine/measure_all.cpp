#include "engine/measure_all.h"

#include <algorithm>

#include "engine/share_out.h"

namespace tutti {

std::vector<double> measure_all(const Validation& validation, std::span<const float> weights,
                                std::span<const Placement> placements, Job& job) {
  std::vector<double> table(validation.size() * validation.width());
  share_out(validation.size(), placements, job, [&](const Share& share) {
    const Buffer own = upload(share.device(), *share.device().make_stream(), weights);
    Evaluator evaluator(share.device(), own.as<float>());
    share.for_each([&](Index i) {
      std::ranges::copy(validation.measure(i, evaluator), table.begin() + i * validation.width());
    });
  });
  return table;
}

}  // namespace tutti
