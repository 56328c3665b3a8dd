#include "core/parallel.h"

#include <algorithm>
#include <future>
#include <vector>

#include "core/denormals.h"
#include "core/heartbeat.h"
#include "core/resources.h"

namespace tutti {

void for_each_in_parallel(Index count, const std::function<void(Index)>& work) {
  std::atomic<Index> next = 0;
  const auto take_turns = [&, heartbeat = Beating::current()] {
    const Beating beating(heartbeat);
    flush_denormals_in_this_thread();
    for (Index number = next++; number < count; number = next++) {
      work(number);
      beat();
    }
  };
  const Index wanted = std::clamp<Index>(available_cores(), 8, 32);
  std::vector<std::future<void>> threads(std::min(wanted, count));
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, take_turns);
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace tutti
