// The shared library beside another program's streams and GPUs.
#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <cmath>

#include "library/stft_loss.h"
#include "support/parts.h"

namespace tutti::test {
namespace {

constexpr const char* kGuestKeys = "fft_sizes = [64]\nhop_sizes = [16]\nwin_lengths = [64]";
constexpr int kGuestSamples = 200;
constexpr std::size_t kGuestBytes = kGuestSamples * sizeof(float);
constexpr SignalShape kGuestShape{1, 1, kGuestSamples};

/// An estimate, a reference and room for a gradient on GPU 1, and the same in pinned memory.
class LibraryAsAGuest : public testing::Test {
 protected:
  void SetUp() override {
    cudaSetDevice(1);
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaMalloc(reinterpret_cast<void**>(&gpu), 3 * kGuestBytes);
    cudaMallocHost(reinterpret_cast<void**>(&host), 3 * kGuestBytes);
    for (int i = 0; i < 2 * kGuestSamples; ++i) host[i] = std::sin(static_cast<float>(i * i));
  }
  void TearDown() override {
    cudaFree(gpu);
    cudaFreeHost(host);
  }

  static int current_gpu() {
    int index = -1;
    cudaGetDevice(&index);
    return index;
  }

  cudaStream_t stream = nullptr;
  float* gpu = nullptr;
  float* host = nullptr;
};

TEST_F(LibraryAsAGuest, ItWaitsForTheCallersStreamAndHasEndedOnReturn) {
  std::vector<float> wanted(kGuestSamples);
  const double on_cpu =
      StftLoss(kGuestKeys).forward_backward(host, host + kGuestSamples, kGuestShape, wanted.data());
  StftLoss loss(kGuestKeys, "cuda:1");
  // Only the first call allocates, which may make other streams run. They then take turns.
  for (int call = 0; call < 4; ++call) {
    cudaMemsetAsync(gpu, 0xff, 3 * kGuestBytes, stream);
    cudaStreamSynchronize(stream);
    cudaMemcpyAsync(gpu, host, 2 * kGuestBytes, cudaMemcpyHostToDevice, stream);
    float* gradient = gpu + kGuestSamples + kGuestSamples;
    EXPECT_NEAR(loss.forward_backward(gpu, gpu + kGuestSamples, kGuestShape, gradient, stream),
                on_cpu, 1e-6);
    // The stand-in's memory is the host's, so this reads it without letting any stream run.
    for (int i = 0; i < kGuestSamples; ++i) ASSERT_NEAR(gradient[i], wanted[i], 1e-6);
  }
}

TEST_F(LibraryAsAGuest, EnqueueDoesNotWaitButKeepsTheOrderOfTheCallersStream) {
  std::vector<float> wanted(kGuestSamples);
  const double on_cpu =
      StftLoss(kGuestKeys).forward_backward(host, host + kGuestSamples, kGuestShape, wanted.data());
  StftLoss loss(kGuestKeys, "cuda:1");
  float* value = gpu + kGuestSamples + kGuestSamples;
  for (int call = 0; call < 4; ++call) {
    cudaMemsetAsync(gpu, 0xff, 3 * kGuestBytes, stream);
    cudaStreamSynchronize(stream);
    // Twice, since a call must not wait for the one before it either.
    for (int turn = 0; turn < 2; ++turn) {
      cudaMemcpyAsync(gpu, host, 2 * kGuestBytes, cudaMemcpyHostToDevice, stream);
      loss.enqueue(gpu, gpu + kGuestSamples, kGuestShape, value, gpu, stream);
    }
    // The stand-in runs nothing until someone waits, which only the first call may.
    EXPECT_TRUE(call == 0 || (std::isnan(*gpu) && std::isnan(*value)));
    cudaStreamSynchronize(stream);
    EXPECT_NEAR(*value, on_cpu, 1e-6);
    for (int i = 0; i < kGuestSamples; ++i) ASSERT_NEAR(gpu[i], wanted[i], 1e-6);
  }
}

TEST_F(LibraryAsAGuest, ShorterShapesDoNotWaitEvenIfTheyAreNew) {
  StftLoss loss(kGuestKeys, "cuda:1");
  float* value = gpu + kGuestSamples + kGuestSamples;
  cudaMemsetAsync(gpu, 0, 3 * kGuestBytes, stream);
  // Their 13 and 3 frames take transforms of 8, 4, 2 and 1 rows.
  for (const int samples : {kGuestSamples, 40}) loss.forward(gpu, gpu, {1, 1, samples}, stream);
  *value = -1;
  for (int samples = 40; samples < kGuestSamples; ++samples) {
    loss.enqueue(gpu, gpu, {1, 1, samples}, value, nullptr, stream);
  }
  EXPECT_EQ(*value, -1);
  cudaStreamSynchronize(stream);
  EXPECT_EQ(*value, 0);
}

TEST_F(LibraryAsAGuest, ACaptureIsRefused) {
  StftLoss loss(kGuestKeys, "cuda:1");
  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
  EXPECT_THROW(loss.enqueue(gpu, gpu, kGuestShape, gpu, nullptr, stream), std::invalid_argument);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphDestroy(graph);
}

TEST_F(LibraryAsAGuest, TheCallersCurrentGpuStays) {
  cudaMemsetAsync(gpu, 0, kGuestBytes, stream);
  cudaSetDevice(2);
  {
    StftLoss loss(kGuestKeys, "cuda:1");
    EXPECT_EQ(loss.forward(gpu, gpu, kGuestShape, stream), 0);
    EXPECT_EQ(current_gpu(), 2);
    EXPECT_THROW(loss.forward(gpu, gpu, {1, 1, 2'000'000'000}), std::bad_alloc);
    EXPECT_EQ(current_gpu(), 2);
    EXPECT_EQ(loss.forward(gpu, gpu, kGuestShape), 0);
  }
  EXPECT_EQ(current_gpu(), 2);
}

TEST_F(LibraryAsAGuest, MemoryOfTheHostOrAnotherGpuIsRefused) {
  std::vector<float> pageable(kGuestSamples);
  StftLoss loss(kGuestKeys, "cuda:1");
  EXPECT_THROW(loss.forward(host, gpu, kGuestShape), std::invalid_argument);
  EXPECT_THROW(loss.forward_backward(gpu, gpu, kGuestShape, pageable.data()),
               std::invalid_argument);
  EXPECT_THROW(StftLoss(kGuestKeys, "cuda:0").forward(gpu, gpu, kGuestShape),
               std::invalid_argument);
  EXPECT_THROW(StftLoss(kGuestKeys, "cuda:3"), std::invalid_argument);
  EXPECT_THROW(StftLoss(kGuestKeys).forward(host, host, kGuestShape, stream),
               std::invalid_argument);
}

}  // namespace
}  // namespace tutti::test
