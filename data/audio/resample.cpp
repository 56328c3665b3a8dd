#include "data/audio/resample.h"

#include <soxr.h>

#include <algorithm>

#include "core/error.h"

namespace tutti::data {
namespace {

void check_soxr(soxr_error_t error, Index from, Index to) {
  if (error != nullptr) throw Error("cannot resample from {} Hz to {} Hz: {}", from, to, error);
}

}  // namespace

Samples resample(std::span<const float> samples, Index from, Index to, Index length) {
  Samples result(length);
  if (from == to) {
    std::copy_n(samples.begin(), std::min(length, std::ssize(samples)), result.begin());
    return result;
  }
  const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
  const soxr_runtime_spec_t one_thread = soxr_runtime_spec(1);
  check_soxr(soxr_oneshot(static_cast<double>(from), static_cast<double>(to), 1, samples.data(),
                          samples.size(), nullptr, result.data(), result.size(), nullptr, nullptr,
                          &quality, &one_thread),
             from, to);
  return result;
}

Resampler::Resampler(Index from, Index to) : from_(from), to_(to) {
  if (from == to) return;
  const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
  const soxr_runtime_spec_t one_thread = soxr_runtime_spec(1);
  soxr_error_t error = nullptr;
  soxr_ = {soxr_create(static_cast<double>(from), static_cast<double>(to), 1, &error, nullptr,
                       &quality, &one_thread),
           soxr_delete};
  check_soxr(error, from, to);
}

Samples Resampler::process(const float* samples, Index count) {
  constexpr Index kRoom = 4096;
  Samples result;
  for (std::size_t made = kRoom; count > 0 || made == kRoom;) {
    const std::size_t size = result.size();
    std::size_t used = 0;
    result.resize(size + kRoom);
    check_soxr(soxr_process(static_cast<soxr_t>(soxr_.get()), samples, count, &used, &result[size],
                            kRoom, &made),
               from_, to_);
    result.resize(size + made);
    samples += used;
    count -= static_cast<Index>(used);
  }
  return result;
}

Samples Resampler::push(std::span<const float> samples) {
  if (samples.empty()) return {};
  Samples result = soxr_ ? process(samples.data(), std::ssize(samples))
                         : Samples(samples.begin(), samples.end());
  given_ += std::ssize(result);
  return result;
}

Samples Resampler::finish(Index length) {
  Samples rest = soxr_ ? process(nullptr, 0) : Samples();
  rest.resize(length - given_);
  return rest;
}

}  // namespace tutti::data
