#include "engine/distributed/job.h"

#include <unistd.h>

#include "engine/distributed/collectives.h"
#include "support/every_device.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

using namespace std::chrono_literals;

/// Replica 1 of three does `work`, while the others wait for it in a sum.
void run_with(double timeout_seconds, const std::function<void()>& work) {
  Job job(timeout_seconds);
  const auto body = [&](const Placement& placement, std::shared_ptr<void>& /*state*/) {
    Collectives collectives(placement, job.names());
    now_at_step(7);
    now_doing("saving");
    if (collectives.rank() == 1) work();
    collectives.barrier("the next sum");
  };
  job.run(place_on("cpu", 3), body);
}

TEST(Job, AFrozenReplicaIsNamedWithTheCollectiveThatWaitsForIt) {
  testing::FLAGS_gtest_death_test_style = "threadsafe";
  EXPECT_EXIT(run_with(1, [] { ::pause(); }), testing::ExitedWithCode(3),
              "error: replica 1 .cpu. has got no further for 1 s .train.timeout_seconds., at step "
              "7, while saving; replica 0 .cpu. waits for it at step 7, in the next sum");
}

TEST(Job, WorkThatShowsProgressMayOutlastTheDeadline) {
  int pieces = 0;
  run_with(1, [&] {
    for (; pieces < 50; ++pieces) {
      std::this_thread::sleep_for(50ms);
      beat();
    }
  });
  EXPECT_EQ(pieces, 50);
}

TEST(Job, AThrowingReplicaIsNamedAndKeepsItsKindOfError) {
  EXPECT_EQ(message_of<InputError>([] { run_with(60, [] { throw InputError("a.wav is gone"); }); }),
            "a.wav is gone\nreplica 1 (cpu) met this at step 7, while saving");
}

TEST(Job, AReplicaThatIsStuckCannotKeepAFailureQuiet) {
  testing::FLAGS_gtest_death_test_style = "threadsafe";
  const auto body = [](const Placement& placement, std::shared_ptr<void>& /*state*/) {
    if (placement.communicator->rank() == 0) throw SharedFault("the link is dead");
    ::pause();
  };
  EXPECT_EXIT(Job(60).run(place_on("cpu", 2), body, 0.1), testing::ExitedWithCode(3),
              "error: the link is dead\n. replicas? did not stop");
}

TEST(Job, WhenAllWaitTheLinkIsBlamed) {
  const Pulse waiting{.step = 3, .collective = "the sum of the gradient"};
  const std::string text = describe_stall({{{"replica 0", waiting}, {"replica 1", waiting}}}, 5);
  EXPECT_TRUE(contains(text, "at step 3, in the sum of the gradient, and no other is at work"));
  EXPECT_TRUE(contains(text, "NCCL_P2P_DISABLE=1"));
}

}  // namespace
}  // namespace tutti::test
