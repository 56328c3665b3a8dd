#include "losses/spectral/frequency_scale.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"

namespace tutti::losses {
namespace {

constexpr Index kMaxMelBins = 1024;

}  // namespace

FrequencyScale::FrequencyScale(const recipe::Table& table)
    : min_hz_(table.number("min_hz", 0, recipe::kNotNegative)),
      mel_bins_(table.integers("mel_bins", {0}, {0, kMaxMelBins})),
      min_key_(table.where("min_hz")),
      max_key_(table.where("max_hz")),
      mel_key_(table.where("mel_bins")) {
  if (table.has("max_hz")) max_hz_ = table.number("max_hz", recipe::kRequired, recipe::kPositive);
}

void FrequencyScale::check(const recipe::Table& table, std::size_t resolutions) const {
  if (max_hz_ && *max_hz_ <= min_hz_) {
    table.fail("max_hz", fmt::format("must be above min_hz, which is {}", min_hz_));
  }
  if (mel_bins_.size() != 1 && mel_bins_.size() != resolutions) {
    table.fail("mel_bins",
               fmt::format("must be one number, or one for each of the {} fft_sizes", resolutions));
  }
}

bool FrequencyScale::has_mel() const {
  return std::ranges::any_of(mel_bins_, [](Index count) { return count > 0; });
}

void FrequencyScale::apply(std::vector<Resolution>& resolutions, Index sample_rate) const {
  if (min_hz_ == 0 && !max_hz_ && !has_mel()) return;
  if (sample_rate == 0) {
    throw InputError("{} needs the sample rate, which is not known here; remove the key",
                     has_mel() ? mel_key_ : (max_hz_ ? max_key_ : min_key_));
  }
  const double nyquist = static_cast<double>(sample_rate) / 2;
  const double max_hz = max_hz_.value_or(nyquist);
  if (max_hz > nyquist || min_hz_ >= nyquist) {
    throw InputError("{} is {}, but audio at {} Hz ends at {} Hz; lower it",
                     max_hz_ ? max_key_ : min_key_, max_hz_.value_or(min_hz_), sample_rate,
                     nyquist);
  }
  for (std::size_t i = 0; i < resolutions.size(); ++i) {
    Resolution& resolution = resolutions[i];
    if (const Index count = mel_bins_[i % mel_bins_.size()]; count > 0) {
      resolution.mel = filters(count, resolution.fft_size, sample_rate, max_hz);
    } else {
      resolution.band = band(resolution.fft_size, sample_rate, max_hz);
    }
  }
}

Range FrequencyScale::band(Index fft_size, Index sample_rate, double max_hz) const {
  const auto bin = [&](double hz) {
    return hz * static_cast<double>(fft_size) / static_cast<double>(sample_rate);
  };
  const auto first = static_cast<Index>(std::ceil(bin(min_hz_)));
  const auto last = static_cast<Index>(std::floor(bin(max_hz)));
  if (last < first) {
    throw InputError(
        "{} leaves no bin from {} to {} Hz in an FFT of {} at {} Hz; widen the band, or use a "
        "larger FFT",
        min_key_, min_hz_, max_hz, fft_size, sample_rate);
  }
  return {first, last - first + 1};
}

MelFilters FrequencyScale::filters(Index count, Index fft_size, Index sample_rate,
                                   double max_hz) const {
  MelFilters mel(count, fft_size, sample_rate, min_hz_, max_hz);
  if (const auto empty = std::ranges::count(mel.gains(), 0.0); empty > 0) {
    throw InputError(
        "{} leaves {} of {} filters without a bin in an FFT of {} at {} Hz; use fewer filters, or "
        "a larger FFT",
        mel_key_, empty, count, fft_size, sample_rate);
  }
  return mel;
}

}  // namespace tutti::losses
