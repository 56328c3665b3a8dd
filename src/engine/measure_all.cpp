#include "engine/measure_all.h"

#include <algorithm>

#include "core/heartbeat.h"
#include "cpu/cpu_device.h"
#include "data/prefetcher.h"
#include "engine/feeder.h"
#include "engine/share_out.h"

namespace tutti {

bool measure_share(const Validation& validation, const ValidationShare& share, Evaluator& evaluator,
                   const std::function<bool()>& interrupted, std::span<double> table) {
  // Scoring takes a few times as long as a GPU does. More threads would only hold more recordings.
  const int threads = std::min(share.threads, 16);
  Heartbeat* const heartbeat = Beating::current();
  const auto example = [&](Index turn) { return share.replica + turn * share.replicas; };
  const Index turns =
      ceil_div(std::max<Index>(validation.size() - share.replica, 0), share.replicas);
  Prefetcher<std::pair<Measurement, Plan>> loaded({0, turns}, threads, [&](Index turn) {
    const Beating beating(heartbeat);
    Measurement measurement = validation.load(example(turn));
    Plan plan = evaluator.plan(std::move(measurement.graph));
    return std::pair(std::move(measurement), std::move(plan));
  });

  std::deque<std::future<void>> scoring;
  const auto wait_until = [&](Index left) {
    for (; std::ssize(scoring) > left; scoring.pop_front()) scoring.front().get();
  };
  for (Index turn = 0; turn < turns; ++turn) {
    if (interrupted()) return false;
    auto [measurement, plan] = loaded.next();
    evaluator.run(std::move(plan), measurement.inputs);
    Measurement::Score score = measurement.fetch(evaluator);
    wait_until(threads - 1);
    const std::span row = table.subspan(example(turn) * validation.width(), validation.width());
    scoring.push_back(std::async(std::launch::async, [row, heartbeat, score = std::move(score)] {
      const Beating beating(heartbeat);
      flush_denormals_in_this_thread();
      std::ranges::copy(score(), row.begin());
    }));
  }
  wait_until(0);
  return true;
}

std::vector<double> measure_all(const Validation& validation, std::span<const float> weights,
                                std::span<const Placement> placements, Job& job) {
  std::vector<double> table(validation.size() * validation.width());
  const Index replicas = std::min(validation.size(), std::ssize(placements));
  share_out(replicas, placements, job, [&](const Share& share) {
    const Buffer own = upload(share.device(), *share.device().make_stream(), weights);
    Evaluator evaluator(share.device(), own.as<float>());
    const auto go_on = [&] {
      share.go_on();
      return false;
    };
    measure_share(validation,
                  {share.replica(), replicas, loader_count(replicas, 0, available_cores())},
                  evaluator, go_on, table);
  });
  return table;
}

}  // namespace tutti
