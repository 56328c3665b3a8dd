// The keys of the STFT loss that speak of frequencies, and so wait for the sample rate.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "losses/spectral/spectral_means.h"
#include "recipe/table.h"

namespace tutti::losses {

class FrequencyScale {
 public:
  /// Reads `min_hz`, `max_hz` and `mel_bins`.
  explicit FrequencyScale(const recipe::Table& table);

  /// Refuses keys that fit no sample rate.
  void check(const recipe::Table& table, std::size_t resolutions) const;
  bool has_mel() const;

  /// Gives each resolution its band or its filters. A rate of 0 is unknown.
  void apply(std::vector<Resolution>& resolutions, Index sample_rate) const;

 private:
  Range band(Index fft_size, Index sample_rate, double max_hz) const;
  MelFilters filters(Index count, Index fft_size, Index sample_rate, double max_hz) const;

  double min_hz_;
  std::optional<double> max_hz_;
  /// One for all resolutions, or one for each.
  std::vector<Index> mel_bins_;
  // The starts of messages. Replicas build graphs at once, so they cannot share the table.
  std::string min_key_;
  std::string max_key_;
  std::string mel_key_;
};

}  // namespace tutti::losses
