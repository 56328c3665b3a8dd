// The stand-in is only worth having if it bites. Each test breaks one of NVIDIA's rules on purpose.
#include <cudnn.h>
#include <nccl.h>

#include "cuda/cuda_stream.h"
#include "graph/evaluator.h"
#include "support/samples.h"

namespace tutti::gpu {
namespace {

using namespace test;

class StandIn : public testing::Test {
 protected:
  StandIn() {
    testing::FLAGS_gtest_death_test_style = "threadsafe";
    first.enter();
    stream.emplace(first);
    samples = upload(first, *stream, uniform_noise(64, 1));
    bins = first.allocate(512);
  }

  void transform() { stream->fft({16, 1}, samples.as<float>(), bins.as<Complex>()); }

  Samples first_bins() {
    Samples values(4);
    stream->read(values.data(), bins.as<void>(), 16);
    return values;
  }

  CudaDevice first{0, {}};
  CudaDevice second{1, {}};
  Buffer samples;
  Buffer bins;
  std::optional<CudaStream> stream;
};

TEST_F(StandIn, CatchesAPlanUsedFromTheWrongDevice) {
  transform();
  EXPECT_DEATH((second.enter(), transform()), "a cuFFT plan is used from the wrong device");
}

TEST_F(StandIn, CatchesASpectrumReadAfterC2R) {
  transform();
  EXPECT_TRUE(all_finite(first_bins()));
  stream->inverse_fft({16, 1}, bins.as<Complex>(), samples.as<float>());
  EXPECT_FALSE(all_finite(first_bins()));
}

TEST_F(StandIn, CatchesAForbiddenEngine) {
  const auto run_the_first = [&] {
    cudnnHandle_t handle = nullptr;
    cudnnCreate(&handle);
    const Engine engine = EngineRanking(handle, {{1, 8, 2, 2, 2, 1}}).next().value();
    CudnnDescriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
    plan.set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, engine.configuration).finalize();
    cudnnBackendExecute(handle, plan.get(), nullptr);
  };
  EXPECT_DEATH(run_the_first(), "a forbidden cuDNN engine");
}

TEST_F(StandIn, RoundsTheInputsOfTf32AndSumsInFp32) {
  CudaDevice coarse(0, {.tf32 = true});
  CudaStream fast(coarse);
  // The first rounds down to 1, and the second up; their sum with the third has 21 bits.
  const Buffer x = upload(coarse, fast, Samples{1 + 0x1p-12F, 1 + 0x3p-12F, 0x1p-19F});
  const Buffer w = upload(coarse, fast, Samples{1, 1, 1});
  const auto result = [&] {
    float sum = 0;
    fast.read(&sum, bins.as<void>(), sizeof(sum));
    return sum;
  };
  fast.gemm({1, 1, 3, {x.as<float>(), 3}, {w.as<float>(), 1}, {bins.as<float>(), 1}});
  EXPECT_EQ(result(), 2 + 0x1p-10F + 0x1p-19F);
  fast.zero(bins.as<void>(), 4);
  fast.convolve({{1, 3, 1, 1, 3, 1}}, w.as<float>(), x.as<float>(), bins.as<float>());
  EXPECT_EQ(result(), 2 + 0x1p-10F + 0x1p-19F);
}

TEST_F(StandIn, CatchesAStreamThatNeverRejoinsItsCapture) {
  CudaStream other(first);
  const auto fork_only = [&] {
    other.wait_for(*stream);
    other.zero(bins.as<void>(), 16);
  };
  stream->replay(1, fork_only);
  EXPECT_DEATH(stream->replay(1, fork_only), "must wait for every stream that has joined");
}

TEST_F(StandIn, CatchesAnAllocationDuringCapture) {
  const auto allocate = [&] { first.allocate(16); };
  stream->replay(1, allocate);
  EXPECT_DEATH(stream->replay(1, allocate), "cudaMalloc is illegal during capture");
}

TEST_F(StandIn, CatchesMemoryOfAnotherDevice) {
  second.enter();
  EXPECT_DEATH(CudaStream(second).zero(bins.as<void>(), 16), "on the GPU that uses it");
  first.enter();
}

TEST_F(StandIn, CatchesAMissingDependencyBetweenStreams) {
  CudaStream producer(first);
  producer.zero(bins.as<void>(), 16);
  EXPECT_FALSE(all_finite(first_bins()));
  stream->wait_for(producer);
  EXPECT_EQ(first_bins(), Samples(4));
}

TEST_F(StandIn, CatchesAStreamThatDoesNotWaitForItsInput) {
  CudaStream consumer(first);
  bool always_finite = true;
  for (int turn = 0; turn < 2; ++turn) {
    const Buffer input = first.allocate(16);
    stream->zero(input.as<void>(), 16);
    consumer.copy(bins.as<void>(), input.as<void>(), 16);
    stream->wait_for(consumer);
    always_finite = all_finite(first_bins()) && always_finite;
  }
  EXPECT_FALSE(always_finite);
}

/// Two ranks, driven by one thread past tutti's own check of their sizes.
struct TwoRanks {
  TwoRanks() {
    ncclUniqueId id{};
    ::setenv("NCCL_LAUNCH_ORDER_IMPLICIT", "1", 1);
    ncclGetUniqueId(&id);
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    for (int rank = 0; rank < 2; ++rank) {
      cudaSetDevice(rank);
      cudaMalloc(&memory[rank], 256);
      cudaStreamCreateWithFlags(&streams[rank], cudaStreamNonBlocking);
      ncclCommInitRankConfig(&links[rank], 2, id, rank, &config);
    }
  }

  TwoRanks& all_reduce(int rank, std::size_t count) {
    ncclAllReduce(memory[rank], memory[rank], count, ncclInt64, ncclSum, links[rank],
                  streams[rank]);
    ncclResult_t state{};
    ncclCommGetAsyncError(links[rank], &state);
    return *this;
  }

  std::array<void*, 2> memory{};
  std::array<cudaStream_t, 2> streams{};
  std::array<ncclComm_t, 2> links{};
};

TEST_F(StandIn, CatchesRanksThatDisagreeOnACollective) {
  EXPECT_DEATH(TwoRanks().all_reduce(0, 4).all_reduce(1, 5), "ranks disagree on a collective");
}

TEST_F(StandIn, CatchesAnAllocationBesideACollective) {
  EXPECT_DEATH((TwoRanks().all_reduce(0, 4), second.allocate(16)),
               "can deadlock with a collective");
}

}  // namespace
}  // namespace tutti::gpu
