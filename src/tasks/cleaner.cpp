#include "tasks/cleaner.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/floats.h"

namespace tutti {
namespace {

/// Unbiased. The sums are of distances from the first sample, so an offset cannot cancel them.
class RunningDeviation {
 public:
  void add(const Samples& samples) {
    for (const double sample : samples) {
      if (count_++ == 0) origin_ = sample;
      sum_ += sample - origin_;
      squares_ += (sample - origin_) * (sample - origin_);
    }
  }

  float value() const {
    return static_cast<float>(
        std::sqrt(std::max(squares_ - sum_ * sum_ / count_, 0.0) / std::max(count_ - 1, 1.0)));
  }

 private:
  double count_ = 0;
  double origin_ = 0;
  double sum_ = 0;
  double squares_ = 0;
};

}  // namespace

bool reads_twice(const Enhancer& enhancer, const CleaningOptions& options) {
  return !options.live && enhancer.normalizes() && !enhancer.why_not_streamable();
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
  std::vector<float> found;
  if (resampled_length(input.length, rate_, model_rate_) > chunk &&
      reads_twice(enhancer, options)) {
    found = deviations(input);
  }
  examples_.reserve(count);
  for (Index i = 0; i < count; ++i) {
    examples_.emplace_back(
        enhancer, chunk,
        StreamOptions{block, found.empty() ? std::nullopt : std::optional(found[i])});
  }
}

Channels Cleaner::model_channels(const Channels& input) const {
  return layout_.mode == ChannelMode::Mix ? Channels{mixed_down(input)} : input;
}

std::vector<float> Cleaner::deviations(const Track& input) const {
  Resamplers resamplers(width_, rate_, model_rate_, false);
  std::vector<RunningDeviation> running(width_ / layout_.count);
  const auto add = [&](const Channels& frames) {
    for (Index i = 0; i < std::ssize(running); ++i) {
      running[i].add(mixed_down(channels_of(frames, {i * layout_.count, layout_.count})));
    }
  };
  input.play([&](const Channels& piece) { add(resamplers.push(model_channels(piece))); }, rate_);
  add(resamplers.finish(resampled_length(input.length, rate_, model_rate_)));
  std::vector<float> values(running.size());
  std::ranges::transform(running, values.begin(), &RunningDeviation::value);
  return values;
}

Channels Cleaner::run_model(const Channels& frames, bool last) {
  Channels cleaned;
  for (Index i = 0; i < std::ssize(examples_); ++i) {
    Channels part = examples_[i].push(channels_of(frames, {i * layout_.count, layout_.count}));
    if (last) append_frames(part, examples_[i].finish());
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
