#include "data/data_options.h"

#include <fmt/core.h>

#include <cmath>

#include "data/audio_file.h"
#include "data/noise.h"
#include "ops/mask_padding.h"

namespace tutti {
namespace {

Sources read_sources(const Table& split, std::string_view key, std::string_view verbatim = "") {
  return {split.paths(key, verbatim), split.where(key)};
}

void read_snr(const Table& split, SplitOptions& options) {
  constexpr Bounds kDecibels{-100, 100};
  if (split.has("snr_db") && !split.holds_table("snr_db")) {
    options.min_snr_db = options.max_snr_db = split.number("snr_db", kRequired, kDecibels);
    return;
  }
  const Table range = split.table("snr_db");
  options.min_snr_db = range.number("min", 0, kDecibels);
  options.max_snr_db = range.number("max", 15, kDecibels);
  range.finish();
  if (options.min_snr_db > options.max_snr_db) {
    range.fail(fmt::format("has min {} above max {}", options.min_snr_db, options.max_snr_db));
  }
}

SplitOptions read_split(const Table& split) {
  SplitOptions options{.clean = read_sources(split, "clean"),
                       .noisy = read_sources(split, "noisy"),
                       .noise = read_sources(split, "noise", kBuiltinPrefix),
                       .include = split.texts("include"),
                       .exclude = split.texts("exclude")};
  const bool has_snr = split.has("snr_db");
  split.finish();
  const bool paired = !options.noisy.entries.empty();
  if (options.clean.entries.empty()) split.missing("clean");
  if (paired == !options.noise.entries.empty()) {
    split.fail(R"(needs either "noisy", for recorded pairs, or "noise", to mix with the speech)");
  }
  if (paired && has_snr) split.fail("snr_db", "applies only to mixing, not to recorded pairs");
  if (!paired) read_snr(split, options);
  return options;
}

}  // namespace

Index read_sample_rate(const Table& data, std::optional<Index> fallback) {
  return data.integer("sample_rate", fallback, {kMinSampleRate, kMaxSampleRate});
}

DataOptions read_data_shape(const Table& data) {
  const Index rate = read_sample_rate(data, kRequired);
  const double samples =
      std::round(data.number("segment_seconds", kRequired, kPositive) * static_cast<double>(rate));
  if (samples < 1 || samples > kMaxMaskedLength) {
    data.fail("segment_seconds", fmt::format("must come to 1 to {} samples", kMaxMaskedLength));
  }
  data.choice("channel_mode", "each", {"each"});
  for (const char* key : {"valid_fraction", "train", "valid", "test"}) data.has(key);
  data.finish();
  return {.sample_rate = rate, .segment = static_cast<Index>(samples)};
}

DataOptions read_data_options(const Table& data) {
  DataOptions options = read_data_shape(data);
  options.train = read_split(data.table("train"));
  if (data.has("valid")) options.valid = read_split(data.table("valid"));
  if (data.has("test")) options.test = read_split(data.table("test"));
  if (data.has("valid_fraction")) {
    const double fraction = data.number("valid_fraction", kRequired, kFraction);
    if (fraction > 0 && options.valid) {
      data.fail("valid_fraction", "cannot stand beside [data.valid]; remove one of them");
    }
    if (fraction > 0) options.valid_fraction = fraction;
  }
  return options;
}

}  // namespace tutti
