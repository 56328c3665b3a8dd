#include <future>

#include "support/every_device.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_DEVICE(Sum);

using Integers = std::vector<std::int64_t>;

/// Gives what each replica ends with, or its error.
std::vector<std::shared_future<Integers>> sum_on(const std::vector<Placement>& placements,
                                                 const std::function<Integers(int)>& values_of) {
  const auto run = [&](const Placement& placement) {
    Communicator& link = *placement.communicator;
    placement.device->enter();
    const auto stream = placement.device->make_stream();
    const Buffer buffer = placement.device->allocate(1 << 16);
    try {
      link.connect();
      Integers values = values_of(link.rank());
      const Index bytes = bytes_of<std::int64_t>(std::ssize(values));
      stream->write(buffer.as<void>(), values.data(), bytes);
      link.all_reduce({buffer.as<std::int64_t>(), values.size()}, *stream);
      link.wait(*stream);
      stream->read(values.data(), buffer.as<void>(), bytes);
      link.disconnect();
      return values;
    } catch (...) {
      link.abandon();
      throw;
    }
  };
  std::vector<std::shared_future<Integers>> results;
  results.reserve(placements.size());
  for (const Placement& placement : placements) {
    results.push_back(std::async(std::launch::async, run, std::cref(placement)).share());
  }
  for (const auto& result : results) result.wait();
  return results;
}

TEST_P(Sum, EveryReplicaGetsTheExactTotal) {
  for (const int replicas : {1, 2, 3, 5}) {
    for (const Index count : {2, 5000}) {
      const auto pattern = [&](Index factor) {
        Integers values(count);
        for (Index i = 0; i < count; ++i) values[i] = factor * ((i - 7) * (Index{1} << 44) + 1);
        return values;
      };
      for (const auto& result :
           sum_on(place(replicas), [&](int rank) { return pattern(rank + 1); })) {
        EXPECT_EQ(result.get(), pattern(replicas * (replicas + 1) / 2));
      }
    }
  }
}

TEST_P(Sum, AFailedReplicaReleasesTheOthers) {
  const auto results = sum_on(place(3), [](int rank) {
    if (rank == 1) throw Error("broken");
    return Integers(4);
  });
  EXPECT_EQ(message_of<ReplicaLost>([&] { results[0].get(); }), "replica 1 has failed");
  EXPECT_EQ(message_of<ReplicaLost>([&] { results[2].get(); }), "replica 1 has failed");
}

TEST_P(Sum, ReplicasThatDisagreeFailInsteadOfHanging) {
  const auto results = sum_on(place(2), [](int rank) { return Integers(4 + rank); });
  EXPECT_TRUE(contains(message_of<TrainingFault>([&] { results[0].get(); }) +
                           message_of<TrainingFault>([&] { results[1].get(); }),
                       "replicas disagree on the next collective"));
}

}  // namespace
}  // namespace tutti::test
