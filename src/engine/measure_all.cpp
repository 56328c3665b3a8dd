#include "engine/measure_all.h"

#include <algorithm>

#include "core/heartbeat.h"
#include "core/prefetcher.h"
#include "engine/distributed/share_out.h"
#include "engine/step/feeder.h"

namespace tutti::engine {

bool measure_share(const Validation& validation, const ValidationShare& share, Evaluator& evaluator,
                   const std::function<bool()>& interrupted, std::span<double> scores) {
  struct Interrupted {};
  const int threads = std::min(share.threads, kMaxValidationThreads);
  Heartbeat* const heartbeat = Beating::current();
  const auto item = [&](Index turn) { return share.replica + turn * share.replicas; };
  const Index turns =
      ceil_div(std::max<Index>(validation.size() - share.replica, 0), share.replicas);
  Prefetcher<Measurement> loaded({0, turns}, threads, [&](Index turn) {
    const Beating beating(heartbeat);
    return validation.load(item(turn), evaluator);
  });
  const std::function<void()> go_on = [&] {
    if (interrupted()) throw Interrupted();
  };

  std::deque<std::future<void>> scoring;
  const auto wait_until = [&](Index left) {
    for (; std::ssize(scoring) > left; scoring.pop_front()) scoring.front().get();
  };
  try {
    std::vector<Index> items;
    for (Index turn = 0; turn < turns; ++turn) {
      go_on();
      Score score = loaded.next()(evaluator, go_on);
      wait_until(threads - 1);
      const Range slots = validation.slots(items.emplace_back(item(turn)));
      const std::span row = scores.subspan(slots.first, slots.count);
      scoring.push_back(std::async(std::launch::async, [row, heartbeat, score = std::move(score)] {
        const Beating beating(heartbeat);
        flush_denormals_in_this_thread();
        std::ranges::copy(score(), row.begin());
      }));
    }
    wait_until(0);
    validation.complete(items, scores, threads, go_on);
  } catch (const Interrupted&) {
    return false;
  }
  return true;
}

std::vector<double> measure_all(const Validation& validation, std::span<const float> weights,
                                std::span<const Placement> placements, Job& job) {
  std::vector<double> scores(validation.total_slots());
  const Index replicas = std::min(validation.size(), std::ssize(placements));
  share_out(replicas, placements, job, [&](const Share& share) {
    const Buffer own = upload(share.device(), *share.device().make_stream(), weights);
    Evaluator evaluator(share.device(), own.as<float>());
    const auto go_on = [&] {
      share.go_on();
      return false;
    };
    measure_share(validation, {share.replica(), replicas, loader_count(replicas, 0)}, evaluator,
                  go_on, scores);
  });
  return scores;
}

}  // namespace tutti::engine
