#include "capi/status.h"
#include "library/stft_loss.h"

struct tutti_loss {
  tutti::StftLoss loss;
};

using tutti::capi::given;
using tutti::capi::guarded;

tutti_status tutti_loss_open(const char* keys, const char* device, tutti_loss** loss) {
  return guarded([&] {
    *given("loss", loss) = nullptr;
    *loss = new tutti_loss{tutti::StftLoss(given("keys", keys), given("device", device))};
  });
}

void tutti_loss_close(tutti_loss* loss) { delete loss; }

tutti_status tutti_loss_set_threads(tutti_loss* loss, int32_t threads) {
  return guarded([&] { given("loss", loss)->loss.set_threads(threads); });
}

tutti_status tutti_loss_run(tutti_loss* loss, const float* estimate, const float* reference,
                            int64_t examples, int64_t channels, int64_t samples, float* value,
                            float* gradient, void* cuda_stream) {
  return guarded([&] {
    given("loss", loss)
        ->loss.enqueue(estimate, reference, {examples, channels, samples}, value, gradient,
                       static_cast<CUstream_st*>(cuda_stream));
  });
}

tutti_status tutti_loss_term(tutti_loss* loss, const char* name, double* value) {
  return guarded(
      [&] { *given("value", value) = given("loss", loss)->loss.term(given("name", name)); });
}
