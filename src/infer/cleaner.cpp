#include "infer/cleaner.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/floats.h"
#include "data/audio/augment/filters.h"

namespace tutti::infer {
namespace {

/// A model takes this much more or less than it was trained on as it comes.
constexpr double kUsualRangeDb = 10;
/// Of the level. Any signal has some offset, and a short one has more.
constexpr double kHarmlessOffset = 0.05;
constexpr Index kLeastSamplesForOffset = 2000;

}  // namespace

CleaningOptions fitted_to(const Enhancer& enhancer, CleaningOptions options,
                          const weights::SafetensorsReader& file) {
  if (!options.live && options.chunk_seconds == 0) {
    options.chunk_seconds = default_chunk_seconds(enhancer.model(), enhancer.sample_rate());
  }
  if (const auto reason = options.live ? enhancer.why_not_streamable() : std::nullopt) {
    throw InputError("{} cannot stream: {}; leave out --stream", file.path().string(), *reason);
  }
  return options;
}

bool reads_twice(const Enhancer& enhancer, const CleaningOptions& options) {
  return !options.live && enhancer.model().normalization() != models::Normalization::Running;
}

Index output_rate(const Enhancer& enhancer, Index input_rate, Index wanted) {
  if (wanted > 0) return wanted;
  return enhancer.extends_bandwidth() ? std::max(input_rate, enhancer.sample_rate()) : input_rate;
}

Cleaner::Correction::Correction(const data::LevelMeter& meter, const Enhancer& enhancer)
    : offsets(enhancer.channels().count) {
  const std::optional<double> db = meter.level_db();
  const double level = db ? std::pow(10, *db / 20) : 0;
  for (Index c = 0; c < std::ssize(offsets) && meter.length() >= kLeastSamplesForOffset; ++c) {
    const double offset = meter.offset(c);
    if (std::abs(offset) > kHarmlessOffset * level) offsets[c] = static_cast<float>(offset);
  }
  const double short_by = db ? enhancer.level_db() - *db : 0;
  // A model that divides by the deviation is troubled only by the floor under that.
  const bool takes_loud = enhancer.model().normalization() == models::Normalization::Whole;
  if ((takes_loud ? short_by : std::abs(short_by)) > kUsualRangeDb) {
    gain = static_cast<float>(std::pow(10, short_by / 20));
  }
}

data::Channels Cleaner::Correction::applied(data::Channels frames) const {
  for (std::size_t c = 0; c < offsets.size(); ++c) {
    for (float& sample : frames[c]) sample = (sample - offsets[c]) * gain;
  }
  return frames;
}

Cleaner::Resamplers::Resamplers(Index channels, Index from, Index to, bool live) {
  each_.reserve(channels);
  for (Index c = 0; c < channels; ++c) each_.emplace_back(from, to, live);
}

data::Channels Cleaner::Resamplers::push(data::Channels frames) {
  for (std::size_t c = 0; c < each_.size(); ++c) frames[c] = each_[c].push(frames[c]);
  return frames;
}

data::Channels Cleaner::Resamplers::finish(Index length) {
  data::Channels rest(each_.size());
  for (std::size_t c = 0; c < each_.size(); ++c) rest[c] = each_[c].finish(length);
  return rest;
}

Cleaner::Cleaner(Enhancer& enhancer, const CleaningOptions& options, const data::Track& input,
                 Index out_rate)
    : layout_(enhancer.channels()),
      rate_(input.rate),
      model_rate_(enhancer.sample_rate()),
      out_rate_(out_rate > 0 ? out_rate : rate_),
      width_(layout_.mode == data::ChannelMode::Mix ? 1 : input.channels),
      dry_mix_(static_cast<float>(options.dry_mix)),
      to_model_(width_, rate_, model_rate_, options.live),
      from_model_(width_, model_rate_, out_rate_, options.live),
      upper_bands_(std::min(rate_, out_rate_) > model_rate_
                       ? std::vector(width_, UpperBand(out_rate_, model_rate_))
                       : std::vector<UpperBand>()),
      round_trip_(std::ssize(upper_bands_), model_rate_, out_rate_, options.live),
      lower_(upper_bands_.size()),
      to_output_(input.channels, rate_, out_rate_, options.live),
      dry_(input.channels),
      wet_(width_) {
  const Index count = width_ / layout_.count;
  Index chunk = 0;
  Index block = std::llround(options.block_seconds * model_rate_);
  if (!options.live) {
    chunk = std::llround(options.chunk_seconds * model_rate_);
    // Each example's stream has memory of its own. Longer blocks are no faster.
    block = std::min(chunk / (4 * count), model_rate_);
  }
  const std::vector<data::LevelMeter> meters =
      reads_twice(enhancer, options) ? measure(input) : std::vector<data::LevelMeter>();
  corrections_.resize(count);
  examples_.reserve(count);
  for (Index i = 0; i < count; ++i) {
    StreamOptions stream{block};
    if (!meters.empty()) {
      corrections_[i] = {meters[i], enhancer};
      stream.deviation = static_cast<float>(meters[i].deviation()) * corrections_[i].gain;
    }
    examples_.emplace_back(enhancer, chunk, stream);
  }
}

data::Channels Cleaner::model_channels(const data::Channels& input) const {
  return layout_.mode == data::ChannelMode::Mix ? data::Channels{data::mixed_down(input)} : input;
}

std::vector<data::LevelMeter> Cleaner::measure(const data::Track& input) const {
  Resamplers resamplers(width_, rate_, model_rate_, false);
  std::vector meters(width_ / layout_.count, data::LevelMeter(layout_.count, model_rate_));
  const auto add = [&](const data::Channels& frames) {
    for (Index i = 0; i < std::ssize(meters); ++i) {
      meters[i].add(data::channels_of(frames, {i * layout_.count, layout_.count}));
    }
  };
  input.play([&](const data::Channels& piece) { add(resamplers.push(model_channels(piece))); },
             rate_);
  add(resamplers.finish(data::resampled_length(input.length, rate_, model_rate_)));
  return meters;
}

data::Channels Cleaner::run_model(const data::Channels& frames, bool last) {
  data::Channels cleaned;
  if (!upper_bands_.empty()) data::append_frames(lower_, round_trip_.push(frames));
  for (Index i = 0; i < std::ssize(examples_); ++i) {
    data::Channels part = examples_[i].push(
        corrections_[i].applied(data::channels_of(frames, {i * layout_.count, layout_.count})));
    if (last) data::append_frames(part, examples_[i].finish());
    data::amplify(part, 1 / corrections_[i].gain);
    std::ranges::move(part, std::back_inserter(cleaned));
  }
  return from_model_.push(std::move(cleaned));
}

void Cleaner::add_upper_bands(data::Channels& cleaned, const data::Channels& input) {
  const data::Channels lower = data::take_frames(lower_, data::frames_in(cleaned));
  for (std::size_t c = 0; c < lower.size(); ++c)
    upper_bands_[c].add_to(cleaned[c], input[c], lower[c]);
}

data::Channels Cleaner::output_of(const data::Channels& more) {
  data::append_frames(wet_, more);
  const Index ready = std::min(data::frames_in(wet_), data::frames_in(dry_));
  data::Channels cleaned = data::take_frames(wet_, ready);
  const data::Channels dry = data::take_frames(dry_, ready);
  add_upper_bands(cleaned, model_channels(dry));
  if (layout_.mode == data::ChannelMode::Mix)
    cleaned = data::Channels(dry_.size(), cleaned.front());
  if (dry_mix_ == 0) return cleaned;
  for (std::size_t c = 0; c < dry.size(); ++c) {
    std::ranges::transform(cleaned[c], dry[c], cleaned[c].begin(), [&](float wet, float input) {
      return (1 - dry_mix_) * wet + dry_mix_ * input;
    });
  }
  return cleaned;
}

data::Channels Cleaner::push(const data::Channels& input) {
  length_ += data::frames_in(input);
  data::append_frames(dry_, to_output_.push(input));
  return output_of(run_model(to_model_.push(model_channels(input)), false));
}

data::Channels Cleaner::finish() {
  data::Channels rest =
      run_model(to_model_.finish(data::resampled_length(length_, rate_, model_rate_)), true);
  const Index length =
      out_rate_ == rate_ ? length_ : data::resampled_length(length_, rate_, out_rate_);
  data::append_frames(rest, from_model_.finish(length));
  data::append_frames(lower_, round_trip_.finish(length));
  data::append_frames(dry_, to_output_.finish(length));
  return output_of(rest);
}

double Cleaner::latency() const {
  const double of_model =
      static_cast<double>(examples_.front().latency()) / static_cast<double>(model_rate_);
  return std::max(to_model_.latency() + from_model_.latency() + of_model, to_output_.latency());
}

void check_cleaned(const data::Channels& output, const std::string& input) {
  if (std::ranges::all_of(output, all_finite)) return;
  throw Error("the model's output for {} is not finite", input);
}

}  // namespace tutti::infer
