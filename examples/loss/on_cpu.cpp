// Pulls a noisy tone towards the clean one, by gradient descent on the samples themselves.
#include <tutti/stft_loss.h>

#include <cstdio>

#include "tone.h"

int main() {
  const std::vector<float> clean = tone(0);
  std::vector<float> estimate = tone(0.1);
  std::vector<float> gradient(estimate.size());
  const tutti::SignalShape shape{1, 1, 16000};

  tutti::StftLoss loss("convergence = 1\nlog_magnitude = 0.01");
  std::printf("before: %.3f\n", loss.forward(estimate.data(), clean.data(), shape));
  for (int step = 0; step < 100; ++step) {
    loss.forward_backward(estimate.data(), clean.data(), shape, gradient.data());
    for (std::size_t i = 0; i < estimate.size(); ++i) estimate[i] -= 10 * gradient[i];
  }
  std::printf("after: %.3f\n", loss.forward(estimate.data(), clean.data(), shape));
  std::printf("spectral convergence: %.3f\n", loss.term("convergence"));
}
