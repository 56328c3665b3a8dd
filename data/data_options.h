// A recipe's [data] table, for waveforms.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "recipe/table.h"

namespace tutti {

/// Folders, globs or list files, with the place in the recipe that names them.
struct Sources {
  std::vector<std::string> entries;
  std::string where;
};

/// Pairs if `noisy` has entries; otherwise `clean` is mixed with `noise`.
struct SplitOptions {
  Sources clean;
  Sources noisy;
  Sources noise;
  double min_snr_db = 0;
  double max_snr_db = 0;
  std::vector<std::string> include;
  std::vector<std::string> exclude;
};

struct DataOptions {
  Index sample_rate = 0;
  /// In samples.
  Index segment = 0;
  std::optional<double> valid_fraction;
  SplitOptions train;
  std::optional<SplitOptions> valid;
  std::optional<SplitOptions> test;
};

Index read_sample_rate(const Table& data, std::optional<Index> fallback);

/// Reads only the rate and the segment, and lets the other keys be.
DataOptions read_data_shape(const Table& data);

DataOptions read_data_options(const Table& data);

}  // namespace tutti
