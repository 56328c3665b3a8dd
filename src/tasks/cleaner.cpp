#include "tasks/cleaner.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/floats.h"
#include "data/filters.h"

namespace tutti {
namespace {

/// A model takes this much more or less than it was trained on as it comes.
constexpr double kUsualRangeDb = 10;
/// Of the level. Any signal has some offset, and a short one has more.
constexpr double kHarmlessOffset = 0.05;
constexpr Index kLeastSamplesForOffset = 2000;

}  // namespace

bool reads_twice(const Enhancer& enhancer, const CleaningOptions& options) {
  return !options.live && enhancer.model().normalization() != Normalization::Running;
}

Cleaner::Correction::Correction(const LevelMeter& meter, const Enhancer& enhancer)
    : offsets(enhancer.channels().count) {
  const std::optional<double> db = meter.level_db();
  const double level = db ? std::pow(10, *db / 20) : 0;
  for (Index c = 0; c < std::ssize(offsets) && meter.length() >= kLeastSamplesForOffset; ++c) {
    const double offset = meter.offset(c);
    if (std::abs(offset) > kHarmlessOffset * level) offsets[c] = static_cast<float>(offset);
  }
  const double short_by = db ? enhancer.level_db() - *db : 0;
  // A model that divides by the deviation is troubled only by the floor under that.
  const bool takes_loud = enhancer.model().normalization() == Normalization::Whole;
  if ((takes_loud ? short_by : std::abs(short_by)) > kUsualRangeDb) {
    gain = static_cast<float>(std::pow(10, short_by / 20));
  }
}

Channels Cleaner::Correction::applied(Channels frames) const {
  for (std::size_t c = 0; c < offsets.size(); ++c) {
    for (float& sample : frames[c]) sample = (sample - offsets[c]) * gain;
  }
  return frames;
}

Cleaner::Resamplers::Resamplers(Index channels, Index from, Index to, bool live) {
  each_.reserve(channels);
  for (Index c = 0; c < channels; ++c) each_.emplace_back(from, to, live);
}

Channels Cleaner::Resamplers::push(Channels frames) {
  for (std::size_t c = 0; c < each_.size(); ++c) frames[c] = each_[c].push(frames[c]);
  return frames;
}

Channels Cleaner::Resamplers::finish(Index length) {
  Channels rest(each_.size());
  for (std::size_t c = 0; c < each_.size(); ++c) rest[c] = each_[c].finish(length);
  return rest;
}

Cleaner::Cleaner(Enhancer& enhancer, const CleaningOptions& options, const Track& input)
    : layout_(enhancer.channels()),
      rate_(input.rate),
      model_rate_(enhancer.sample_rate()),
      width_(layout_.mode == ChannelMode::Mix ? 1 : input.channels),
      dry_mix_(static_cast<float>(options.dry_mix)),
      to_model_(width_, rate_, model_rate_, options.live),
      from_model_(width_, model_rate_, rate_, options.live),
      dry_(input.channels) {
  const Index count = width_ / layout_.count;
  Index chunk = 0;
  Index block = std::llround(options.block_seconds * model_rate_);
  if (!options.live) {
    chunk = std::llround(options.chunk_seconds * model_rate_);
    // Each example's stream has memory of its own. Longer blocks are no faster.
    block = std::min(chunk / (4 * count), model_rate_);
  }
  const std::vector<LevelMeter> meters =
      reads_twice(enhancer, options) ? measure(input) : std::vector<LevelMeter>();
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

Channels Cleaner::model_channels(const Channels& input) const {
  return layout_.mode == ChannelMode::Mix ? Channels{mixed_down(input)} : input;
}

std::vector<LevelMeter> Cleaner::measure(const Track& input) const {
  Resamplers resamplers(width_, rate_, model_rate_, false);
  std::vector meters(width_ / layout_.count, LevelMeter(layout_.count, model_rate_));
  const auto add = [&](const Channels& frames) {
    for (Index i = 0; i < std::ssize(meters); ++i) {
      meters[i].add(channels_of(frames, {i * layout_.count, layout_.count}));
    }
  };
  input.play([&](const Channels& piece) { add(resamplers.push(model_channels(piece))); }, rate_);
  add(resamplers.finish(resampled_length(input.length, rate_, model_rate_)));
  return meters;
}

Channels Cleaner::run_model(const Channels& frames, bool last) {
  Channels cleaned;
  for (Index i = 0; i < std::ssize(examples_); ++i) {
    Channels part = examples_[i].push(
        corrections_[i].applied(channels_of(frames, {i * layout_.count, layout_.count})));
    if (last) append_frames(part, examples_[i].finish());
    amplify(part, 1 / corrections_[i].gain);
    std::ranges::move(part, std::back_inserter(cleaned));
  }
  return from_model_.push(std::move(cleaned));
}

Channels Cleaner::output_of(Channels cleaned) {
  if (layout_.mode == ChannelMode::Mix) cleaned = Channels(dry_.size(), cleaned.front());
  if (dry_mix_ == 0) return cleaned;
  const Channels dry = take_frames(dry_, frames_in(cleaned));
  for (std::size_t c = 0; c < dry.size(); ++c) {
    std::ranges::transform(cleaned[c], dry[c], cleaned[c].begin(), [&](float wet, float input) {
      return (1 - dry_mix_) * wet + dry_mix_ * input;
    });
  }
  return cleaned;
}

Channels Cleaner::push(const Channels& input) {
  length_ += frames_in(input);
  if (dry_mix_ > 0) append_frames(dry_, input);
  return output_of(run_model(to_model_.push(model_channels(input)), false));
}

Channels Cleaner::finish() {
  Channels rest = run_model(to_model_.finish(resampled_length(length_, rate_, model_rate_)), true);
  append_frames(rest, from_model_.finish(length_));
  return output_of(std::move(rest));
}

double Cleaner::latency() const {
  return to_model_.latency() + from_model_.latency() +
         static_cast<double>(examples_.front().latency()) / static_cast<double>(model_rate_);
}

void check_cleaned(const Channels& output, const std::string& input) {
  if (std::ranges::all_of(output, all_finite)) return;
  throw Error("the model's output for {} is not finite", input);
}

}  // namespace tutti
