// The loss and its gradient on device pointers, after work on the program's own stream.
#include <cuda_runtime_api.h>
#include <tutti/stft_loss.h>

#include <cstdio>
#include <stdexcept>

#include "tone.h"

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void run() {
  tutti::StftLoss loss("convergence = 1\nlog_magnitude = 0.01", "cuda:0");
  const std::vector<float> clean = tone(0);
  const std::vector<float> noisy = tone(0.1);
  const std::size_t bytes = clean.size() * sizeof(float);

  cudaStream_t stream = nullptr;
  void* memory = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaMalloc(&memory, 3 * bytes));
  auto* estimate = static_cast<float*>(memory);
  float* reference = estimate + clean.size();
  float* gradient = reference + clean.size();
  check(cudaMemcpyAsync(estimate, noisy.data(), bytes, cudaMemcpyHostToDevice, stream));
  check(cudaMemcpyAsync(reference, clean.data(), bytes, cudaMemcpyHostToDevice, stream));

  // It waits for the copies. On return, any stream can read the gradient.
  std::printf("loss: %.3f\n",
              loss.forward_backward(estimate, reference, {1, 1, 16000}, gradient, stream));

  check(cudaFree(memory));
  check(cudaStreamDestroy(stream));
}

}  // namespace

int main() {
  try {
    run();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
