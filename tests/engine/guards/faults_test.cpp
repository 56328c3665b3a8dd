// Faults that are injected into links, devices and examples, and what the engine makes of them.
#include <atomic>
#include <cstring>

#include "cpu/cpu_device.h"
#include "cpu/cpu_stream.h"
#include "cpu/thread_all_reduce.h"
#include "support/every_device.h"
#include "support/training.h"

namespace tutti::test {
namespace {

/// Lets `spoil` change the result of its sum number `victim`.
class FaultyLink final : public Communicator {
 public:
  using Spoil = std::function<void(std::vector<std::int64_t>&)>;
  FaultyLink(std::unique_ptr<Communicator> link, int victim, Spoil spoil)
      : link_(std::move(link)), left_(victim), spoil_(std::move(spoil)) {}

  int rank() const override { return link_->rank(); }
  int size() const override { return link_->size(); }
  void connect() override { link_->connect(); }
  void disconnect() override { link_->disconnect(); }
  void thread_barrier() override { link_->thread_barrier(); }
  bool has_second_link() const override { return link_->has_second_link(); }
  void all_reduce_aside(std::span<std::int64_t> values, Stream& stream) override {
    link_->all_reduce_aside(values, stream);
  }
  void wait(Stream& stream) override { link_->wait(stream); }
  void abandon() noexcept override { link_->abandon(); }

  void all_reduce(std::span<std::int64_t> values, Stream& stream) override {
    link_->all_reduce(values, stream);
    if (--left_ != 0) return;
    std::vector<std::int64_t> words(values.size());
    link_->wait(stream);
    stream.read(words.data(), values.data(), static_cast<Index>(values.size_bytes()));
    spoil_(words);
    stream.write(values.data(), words.data(), static_cast<Index>(values.size_bytes()));
  }

 private:
  std::unique_ptr<Communicator> link_;
  int left_;
  Spoil spoil_;
};

std::string fault_in(std::vector<Placement> placements, const std::vector<std::string>& set = {}) {
  const ScratchFolder folder;
  return message_of<TrainingFault>(
      [&] { train(write_ragged_recipe(folder), set, std::move(placements)); });
}

std::string with_faulty_link(const std::string& kind, int victim, const FaultyLink::Spoil& spoil) {
  std::vector<Placement> placements = place_on(kind, 2);
  auto& link = placements[1].communicator;
  link = std::make_unique<FaultyLink>(std::move(link), victim, spoil);
  return fault_in(std::move(placements));
}

void flip_a_bit(std::vector<std::int64_t>& words) { words[words.size() / 2] ^= 1; }

TUTTI_ON_EVERY_PATH(Faults);

TEST_P(Faults, ABadLinkFailsTheSelfTestWithBothEndsAndTheRemedies) {
  const std::string message = with_faulty_link(GetParam(), 2, [](auto& words) { words[5] = 0; });
  EXPECT_TRUE(contains(message, "self-test: a sum with a known answer is wrong on replica 1 ("));
  for (const char* part : {"values from replica 0 (", "NCCL_P2P_DISABLE=1", "ACS", "--shm-size"}) {
    EXPECT_TRUE(contains(message, part));
  }
}

TEST_P(Faults, ABitThatFlipsInASumOfTheStepEndsTheRun) {
  // After the self-test's two come the batch's statistics, and then the gradient.
  for (const int victim : {3, 4}) {
    const std::string message = with_faulty_link(GetParam(), victim, flip_a_bit);
    EXPECT_TRUE(contains(message, "arrived corrupted on replica 1 (")) << victim;
    EXPECT_TRUE(contains(message, "at step 1"));
  }
}

TEST(CpuFaults, NoSumOfAWholeEpochCanBeSpoiltUnnoticed) {
  for (int victim = 1; victim <= 12; ++victim) {
    EXPECT_TRUE(contains(with_faulty_link("cpu", victim, flip_a_bit), "on replica 1")) << victim;
    const auto zeros = [](auto& words) { std::ranges::fill(words, 0); };
    EXPECT_TRUE(contains(with_faulty_link("cpu", victim, zeros), "on replica 1")) << victim;
  }
}

TEST_P(Faults, AnExampleThatOverflowsIsToldFromDivergence) {
  const ScratchFolder folder;
  const Path recipe = write_ragged_recipe(folder);
  folder.write("train/noisy/2.wav", uniform_noise(90, 1, 3e38));
  const Record record =
      train(recipe, {"train.shards=2", "train.epochs=1", "model.normalize=true"}, place(2));
  ASSERT_EQ(record.refusals.size(), 1U);
  const std::string& account = record.refusals[0];
  EXPECT_TRUE(contains(account,
                       "the forward pass of spectral_means (after decoder.1.2.bias) gives the "
                       "first values that are not"));
  EXPECT_TRUE(contains(account, "This is a bad example, since others pass with the same weights: " +
                                    (folder / "train/clean/2.wav").string()));

  const std::string diverged =
      fault_in(place(2), {"optimizer.lr=1e30", "train.max_refused_steps=1"});
  EXPECT_TRUE(contains(diverged, "step 2: 1 step in a row refused"));
  EXPECT_TRUE(contains(diverged, "matmul (at encoder.0.2.weight)"));
  EXPECT_TRUE(contains(diverged, "in shard 0 on replica 0 ("));
  EXPECT_TRUE(contains(diverged, "Training has diverged"));
}

/// A CPU whose matrix products go through `spoil`, with their number.
class FaultyDevice final : public CpuDevice {
 public:
  using Spoil = std::function<void(int number, const Gemm&)>;
  explicit FaultyDevice(Spoil spoil) : spoil_(std::move(spoil)) {}

  std::string name() const override { return "faulty"; }
  std::unique_ptr<Stream> make_stream() override { return std::make_unique<Spoilt>(*this); }

 private:
  struct Spoilt final : CpuStream {
    explicit Spoilt(FaultyDevice& owner) : device(owner) {}
    void gemm(const Gemm& product) override {
      CpuStream::gemm(product);
      device.spoil_(++device.products_, product);
    }
    FaultyDevice& device;
  };

  Spoil spoil_;
  int products_ = 0;
};

std::string with_faulty_device(const FaultyDevice::Spoil& spoil) {
  std::vector<Placement> placements = place_on("cpu", 3);
  placements[1].device = std::make_shared<FaultyDevice>(spoil);
  return fault_in(std::move(placements));
}

TEST(CpuFaults, WrongArithmeticFailsTheSelfTest) {
  EXPECT_TRUE(contains(with_faulty_device([](int, const Gemm& product) { product.c.data[3] += 1; }),
                       "self-test: a matrix product on faulty ("));
}

TEST(CpuFaults, AFlippedWeightBitIsFoundBeforeAnythingIsSaved) {
  bool flipped = false;
  const std::string message = with_faulty_device([&](int number, const Gemm& product) {
    if (number < 10 || !product.b.transposed || product.n != 6 || std::exchange(flipped, true))
      return;
    *reinterpret_cast<char*>(const_cast<float*>(product.b.data)) ^= 64;
  });
  EXPECT_TRUE(contains(message,
                       "no longer hold the same weights: replica 1 (faulty) differs from 2 "
                       "others, which agree, first in decoder.1.0.weight"));
}

TEST(CpuFaults, ADeviceThatErrsOnceIsToldFromABadExample) {
  const std::string message = with_faulty_device([](int number, const Gemm& product) {
    if (number == 10) product.c.data[0] = NAN;
  });
  EXPECT_TRUE(contains(message, "step 1: a device gives different answers for the same shard"));
  EXPECT_TRUE(contains(message, "on a second run with the same inputs all is well"));
}

TEST(CpuFaults, ADeviceThatAlwaysErrsIsToldFromDivergence) {
  const std::string message = with_faulty_device([](int number, const Gemm& product) {
    if (number >= 4) product.c.data[0] = NAN;
  });
  EXPECT_TRUE(contains(message, "In shard 2 on replica 1 (faulty), the forward pass of convolve"));
  EXPECT_TRUE(contains(message, "but not when replica 0 (cpu) runs it again"));
}

}  // namespace
}  // namespace tutti::test
