#include "data/audio/resample.h"

#include <soxr.h>

#include <algorithm>
#include <numeric>

#include "core/error.h"

namespace tutti::data {
namespace {

// In samples of the lower rate. Further off, the filter is 120 dB down.
constexpr Index kResamplerReach = 96;
constexpr Index kLiveStep = 32;

void check_soxr(soxr_error_t error, Index from, Index to) {
  if (error != nullptr) throw Error("cannot resample from {} Hz to {} Hz: {}", from, to, error);
}

}  // namespace

Index resampled_length(Index length, Index from, Index to) {
  return std::max<Index>(1, (length * to + from / 2) / from);
}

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

Resampler::Resampler(Index from, Index to, bool live) : from_(from), to_(to) {
  if (from == to) return;
  // The silence between live steps would multiply the drift of the usual clock.
  const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, live ? SOXR_HI_PREC_CLOCK : 0);
  const soxr_runtime_spec_t one_thread = soxr_runtime_spec(1);
  soxr_error_t error = nullptr;
  soxr_ = {soxr_create(static_cast<double>(from), static_cast<double>(to), 1, &error, nullptr,
                       &quality, &one_thread),
           soxr_delete};
  check_soxr(error, from, to);
  if (!live) return;
  const Index lower = std::min(from, to);
  reach_ = ceil_div(kResamplerReach * from, lower);
  // A step may cost a whole period of the two grids, which is long only for odd rates.
  step_ = std::max(kLiveStep * from / lower, from / std::gcd(from, to) / 64);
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

Index Resampler::outputs_before(Index input) const {
  return ceil_div(std::max<Index>(input, 0) * to_, from_);
}

// libsoxr filters by FFT, and so holds back many times its filter's reach. But it is linear: each
// step is pushed right through it with silence, and the responses are added up.
void Resampler::respond(std::span<const float> samples) {
  const Index period = from_ / std::gcd(from_, to_);
  const Index start = taken_ + round_up(fed_ - taken_, period);
  const Index shift = (start - taken_) / period * (to_ * period / from_);
  Samples input(start - fed_ + std::ssize(samples) + 2 * reach_);
  std::ranges::copy(samples, input.begin() + (start - fed_));
  taken_ += std::ssize(samples);
  const Index end = outputs_before(taken_ + reach_);
  sums_.resize(end - given_);
  for (; drained_ - shift < end; input.assign(2 * reach_, 0)) {
    const Samples output = process(input.data(), std::ssize(input));
    const Index first = drained_ - shift;
    for (Index t = std::max(first, given_); t < std::min(first + std::ssize(output), end); ++t) {
      sums_[t - given_] += output[t - first];
    }
    fed_ += std::ssize(input);
    drained_ += std::ssize(output);
  }
}

Samples Resampler::push(std::span<const float> samples) {
  if (step_ == 0) {
    if (samples.empty()) return {};
    Samples result = soxr_ ? process(samples.data(), std::ssize(samples))
                           : Samples(samples.begin(), samples.end());
    given_ += std::ssize(result);
    return result;
  }
  waiting_.insert(waiting_.end(), samples.begin(), samples.end());
  Samples result;
  std::span<const float> rest = waiting_;
  // libsoxr's stages cut off what rings before the start, so all that reaches it goes in together.
  for (Index step = taken_ > 0 ? step_ : round_up(reach_ + 1, step_); std::ssize(rest) >= step;
       step = step_) {
    respond(rest.first(step));
    rest = rest.subspan(step);
    const Index ready = outputs_before(taken_ - reach_) - given_;
    result.insert(result.end(), sums_.begin(), sums_.begin() + ready);
    sums_.erase(sums_.begin(), sums_.begin() + ready);
    given_ += ready;
  }
  waiting_.erase(waiting_.begin(), waiting_.end() - std::ssize(rest));
  return result;
}

Samples Resampler::finish(Index length) {
  Samples rest;
  if (step_ > 0) {
    respond(waiting_);
    rest = std::move(sums_);
    // libsoxr gives no ringing past the end either.
    rest.resize((taken_ * to_ + from_ / 2) / from_ - given_);
  } else if (soxr_) {
    rest = process(nullptr, 0);
  }
  rest.resize(length - given_);
  return rest;
}

double Resampler::latency() const {
  return static_cast<double>(reach_ + step_) / static_cast<double>(from_);
}

}  // namespace tutti::data
