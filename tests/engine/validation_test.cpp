#include <atomic>
#include <thread>

#include "cpu/cpu_device.h"
#include "engine/measure_all.h"
#include "engine/step/feeder.h"
#include "ops/elementwise/add.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

/// Example i gives 2i, by way of the device. It counts what it is asked to do on the test's thread.
struct Doubling final : Validation {
  Index size() const override { return 11; }
  Range slots(Index example) const override { return {example, 1}; }
  Metrics summarise(std::span<const double> /*scores*/) const override { return {}; }

  Measurement load(Index example, const Evaluator& planner) const override {
    if (example == bad) throw InputError("example {} is bad", example);
    count_if_here();
    auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
    const Value x = graph->input({example + 1});
    const Value sum = add(x, x);
    graph->keep(sum);
    const auto plan = std::make_shared<Plan>(planner.plan(std::move(graph)));
    return [=, this](Evaluator& evaluator, const std::function<void()>& /*go_on*/) -> Score {
      evaluator.run(std::move(*plan),
                    std::array{Samples(example + 1, static_cast<float>(example))});
      return [this, last = evaluator.read(sum).back()] {
        count_if_here();
        return std::vector<double>{last};
      };
    };
  }

  void count_if_here() const { on_this_thread += std::this_thread::get_id() == here ? 1 : 0; }

  Index bad = -1;
  std::thread::id here = std::this_thread::get_id();
  mutable std::atomic<int> on_this_thread = 0;
};

class Validating : public testing::Test {
 protected:
  bool measure(const ValidationShare& share, Index turns = 99) {
    return measure_share(
        validation, share, evaluator, [&] { return turns-- == 0; }, scores);
  }

  Doubling validation;
  CpuDevice device;
  Evaluator evaluator{device};
  std::vector<double> scores = std::vector<double>(11, -1);
};

TEST_F(Validating, FillsItsOwnRowsAndNeitherLoadsNorScoresOnTheDevicesThread) {
  EXPECT_TRUE(measure({.replica = 1, .replicas = 3, .threads = 2}));
  EXPECT_TRUE(measure({.replica = 12, .replicas = 13}));
  EXPECT_EQ(scores, (std::vector<double>{-1, 2, -1, -1, 8, -1, -1, 14, -1, -1, 20}));
  EXPECT_EQ(validation.on_this_thread, 0);
}

TEST_F(Validating, StopsWhenInterruptedOrAtABadExample) {
  EXPECT_FALSE(measure({.threads = 4}, 2));
  EXPECT_EQ(std::ranges::count(scores, -1), 9);
  validation.bad = 7;
  EXPECT_EQ(message_of<InputError>([&] { measure({.threads = 4}); }), "example 7 is bad");
}

TEST(Loaders, TakeAReplicasShareOfTheCoresAsFarAsMemoryAllows) {
  EXPECT_EQ(loader_count(4, 8 << 20, 128, Index{64} << 30), 32);
  EXPECT_EQ(loader_count(1, 256 << 20, 128, Index{64} << 30), 8);
  EXPECT_EQ(loader_count(1, 256 << 20, 128, Index{8} << 30), 4);
  EXPECT_EQ(loader_count(8, 8 << 20, 4, Index{64} << 30), 2);
}

}  // namespace
}  // namespace tutti::test
