#include "engine/measure_all.h"

#include <algorithm>
#include <atomic>

namespace tutti {

std::vector<double> measure_all(const Validation& validation, std::span<const float> weights,
                                std::span<const Placement> placements, Job& job) {
  std::vector<double> table(validation.size() * validation.width());
  std::atomic<Index> next = 0;
  job.run(placements, [&](const Placement& placement, std::shared_ptr<void>& /*state*/) {
    now_doing("evaluating");
    Device& device = *placement.device;
    const Buffer own = upload(device, *device.make_stream(), weights);
    Evaluator evaluator(device, own.as<float>());
    try {
      for (Index i = next++; i < validation.size(); i = next++) {
        std::ranges::copy(validation.measure(i, evaluator), table.begin() + i * validation.width());
      }
    } catch (...) {
      next = validation.size();
      throw;
    }
  });
  return table;
}

}  // namespace tutti
