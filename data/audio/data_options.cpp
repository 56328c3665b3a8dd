#include "data/audio/data_options.h"

#include <fmt/format.h>

#include <cmath>

#include "data/audio/mixing/noise.h"

namespace tutti::data {
namespace {

double read_weight(const recipe::Table& entry) {
  return entry.number("weight", 1, {.low = 0, .high = 1000, .exclude_low = true});
}

PairRule read_pairing(const recipe::Table& table) {
  PairRule rule = PairRule::read(table, "clean", "noisy");
  rule.shares_references = true;
  return rule;
}

void read_clean(const recipe::Table& split, SplitOptions& options) {
  options.clean.where = split.where("clean");
  for (const auto& item : split.paths_or_tables("clean")) {
    const recipe::Table* entry = std::get_if<recipe::Table>(&item);
    options.weights.push_back(entry != nullptr ? read_weight(*entry) : 1);
    options.clean.entries.push_back(entry != nullptr ? read_source(*entry)
                                                     : Source{std::get<std::string>(item)});
    if (entry != nullptr) entry->finish();
  }
}

NoiseOptions read_noise_table(const recipe::Table& entry) {
  NoiseOptions options{.sound = read_sources(entry, "noisy"),
                       .speech = read_sources(entry, "clean"),
                       .pairing = read_pairing(entry),
                       .selection = {entry, entry.has("path") ? "path" : "clean"},
                       .weight = read_weight(entry)};
  const bool paired = !entry.has("path");
  const Source sound = paired ? Source() : read_source(entry, recipe::kBuiltinPrefix);
  entry.finish();
  if (paired == options.sound.entries.empty() || paired == options.speech.entries.empty()) {
    entry.fail(R"(needs either "path", or "clean" and "noisy" for the noise of recorded pairs)");
  }
  if (!paired) options.sound = {{sound}, entry.where("path")};
  return options;
}

std::vector<NoiseOptions> read_noise(const recipe::Table& split) {
  std::vector<NoiseOptions> noise;
  for (const auto& item : split.paths_or_tables("noise", recipe::kBuiltinPrefix)) {
    const recipe::Table* entry = std::get_if<recipe::Table>(&item);
    noise.push_back(entry != nullptr ? read_noise_table(*entry)
                                     : NoiseOptions{{{Source{std::get<std::string>(item)}},
                                                     split.where("noise")}});
  }
  return noise;
}

bool degrades(const AugmentStep& step) { return step.change->degrades() && step.probability > 0; }

/// Without an `augment` of its own, a split that is not of recorded pairs gets `inherited`.
SplitOptions read_split(const recipe::Table& split, Index rate,
                        const std::vector<AugmentStep>& inherited) {
  SplitOptions options;
  read_clean(split, options);
  options.noisy = read_sources(split, "noisy");
  options.pairing = read_pairing(split);
  options.noise = read_noise(split);
  options.selection = Selection(split, "clean");
  const bool has_snr = split.has("snr_db");
  const bool has_augment = split.has("augment");
  split.finish();
  const bool paired = !options.noisy.entries.empty();
  const bool mixed = !options.noise.empty();
  if (options.clean.entries.empty()) split.missing("clean");
  options.augment = has_augment || paired ? read_audio_augmentations(split, rate) : inherited;
  if (paired ? mixed : !mixed && std::ranges::none_of(options.augment, degrades)) {
    split.fail(R"(needs either "noisy", for recorded pairs, or "noise", to mix with the speech; )"
               R"(or only an "augment" that degrades it, such as reverb)");
  }
  if (!mixed && has_snr) split.fail("snr_db", R"(applies only to mixing, with "noise")");
  if (mixed) options.snr_db = read_spread(split, "snr_db", {0, 15}, kDecibels);
  return options;
}

std::optional<SplitOptions> read_whole_split(const recipe::Table& data, std::string_view key,
                                             const DataOptions& so_far) {
  if (!data.has(key)) return std::nullopt;
  const recipe::Table split = data.table(key);
  std::vector<AugmentStep> inherited;
  if (so_far.degrade_validation) {
    std::ranges::copy_if(so_far.train.augment, std::back_inserter(inherited), degrades);
  }
  SplitOptions options = read_split(split, so_far.sample_rate, inherited);
  for (const AugmentStep& step : options.augment) {
    if (!step.change->is_for_training()) continue;
    split.fail(
        "augment",
        "has a remix, shift, speed, mute, noise or babble, which applies only to [data.train]");
  }
  if (std::ranges::count(options.weights, 1.0) != std::ssize(options.weights)) {
    split.fail("clean", "takes a weight only in [data.train]; here each file counts once");
  }
  return options;
}

Index read_duration(const recipe::Table& data, std::string_view key, Index rate) {
  const double samples = std::round(data.number(key, recipe::kRequired, recipe::kPositive) *
                                    static_cast<double>(rate));
  if (samples < 1 || samples > kMaxFloatIndex) {
    data.fail(key, fmt::format("must come to 1 to {} samples", kMaxFloatIndex));
  }
  return static_cast<Index>(samples);
}

}  // namespace

std::vector<Source> DataOptions::sources() const {
  std::vector<Source> all;
  const auto add = [&](const Sources& some) {
    all.insert(all.end(), some.entries.begin(), some.entries.end());
  };
  for (const std::optional<SplitOptions>& split : {std::optional(train), valid, test}) {
    if (!split) continue;
    add(split->clean);
    add(split->noisy);
    for (const NoiseOptions& noise : split->noise) {
      add(noise.sound);
      add(noise.speech);
    }
    for (const AugmentStep& step : split->augment) add(step.change->responses());
  }
  return all;
}

Index read_cache_bytes(const recipe::Table& data) {
  return data.integer("cache_mb", 1024, {0, 1 << 24}) << 20;
}

DataOptions read_data_shape(const recipe::Table& data) {
  const Index rate = read_sample_rate(data, recipe::kRequired);
  DataOptions options{.sample_rate = rate,
                      .segment = read_duration(data, "segment_seconds", rate),
                      .channels = read_channel_layout(data)};
  for (const char* key :
       {"stride_seconds", "valid_fraction", "group_by", "cache_mb", "on_error", "check_pairs",
        "hold_out_noise", "degrade_validation", "train", "valid", "test"}) {
    data.has(key);
  }
  data.finish();
  return options;
}

DataOptions read_data_options(const recipe::Table& data) {
  DataOptions options = read_data_shape(data);
  if (data.has("stride_seconds")) {
    options.stride = read_duration(data, "stride_seconds", options.sample_rate);
  }
  options.cache_bytes = read_cache_bytes(data);
  options.on_error = read_on_error(data);
  options.check_pairs = data.flag("check_pairs", true);
  options.degrade_validation = data.flag("degrade_validation", true);
  options.hold_out_noise = data.flag("hold_out_noise", true);
  options.train = read_split(data.table("train"), options.sample_rate, {});
  options.valid = read_whole_split(data, "valid", options);
  options.test = read_whole_split(data, "test", options);
  options.hold_out = HoldOut::read(data);
  return options;
}

}  // namespace tutti::data
