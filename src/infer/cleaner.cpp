#include "infer/cleaner.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/floats.h"

namespace tutti::infer {
namespace {

/// A model takes this much more or less than it was trained on as it comes.
constexpr double kUsualRangeDb = 10;
/// Of the level. Any signal has some offset, and a short one has more.
constexpr double kHarmlessOffset = 0.05;
constexpr Index kLeastSamplesForOffset = 2000;
/// For the dry mix to go from 0 to 1. A jump would click.
constexpr double kGlideSeconds = 0.02;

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
  const bool takes_loud = enhancer.model().normalization() == models::Normalization::Whole;
  if ((takes_loud ? short_by : std::abs(short_by)) > kUsualRangeDb) {
    gain = static_cast<float>(std::pow(10, short_by / 20));
  }
}

void Cleaner::Correction::apply(Channels& frames) const {
  for (std::size_t c = 0; c < offsets.size(); ++c) {
    for (float& sample : frames[c]) sample = (sample - offsets[c]) * gain;
  }
}

Cleaner::Cleaner(Enhancer& enhancer, const CleaningOptions& options, const Track& input,
                 Index out_rate)
    : layout_(enhancer.channels()),
      rate_(input.rate),
      model_rate_(enhancer.sample_rate()),
      out_rate_(out_rate > 0 ? out_rate : rate_),
      width_(layout_.mode == ChannelMode::Mix ? 1 : input.channels),
      dry_mix_(static_cast<float>(options.dry_mix)),
      wanted_dry_mix_(dry_mix_),
      to_model_(width_, rate_, model_rate_),
      from_model_(width_, model_rate_, out_rate_),
      upper_bands_(std::min(rate_, out_rate_) > model_rate_
                       ? std::vector(width_, UpperBand(out_rate_, model_rate_))
                       : std::vector<UpperBand>()),
      round_trip_(std::ssize(upper_bands_), model_rate_, out_rate_),
      lower_(upper_bands_.size()),
      to_output_(input.channels, rate_, out_rate_),
      dry_(input.channels),
      wet_(width_),
      mean_(1),
      noisy_(width_),
      example_(layout_.count),
      cleaned_(width_),
      output_(input.channels) {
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
    StreamOptions stream{.block = block, .real_time = options.live};
    if (!meters.empty()) {
      corrections_[i] = {meters[i], enhancer};
      stream.deviation = static_cast<float>(meters[i].deviation()) * corrections_[i].gain;
    }
    examples_.emplace_back(enhancer, chunk, stream);
  }
}

void Cleaner::prepare(Index frames) {
  // No queue holds more than a push and what is held back, give or take the rounding.
  const double seconds = static_cast<double>(frames) / static_cast<double>(rate_) + 2 * latency();
  const Index room = std::llround(seconds * std::max({rate_, model_rate_, out_rate_})) + 1;
  for (FirResampler* resampler : {&to_model_, &from_model_, &round_trip_, &to_output_}) {
    resampler->reserve(room);
  }
  for (Channels* queue : {&lower_, &dry_, &wet_, &mean_, &noisy_, &example_, &cleaned_, &output_}) {
    reserve_frames(*queue, room);
  }
  for (Chunker& example : examples_) example.prepare(room);
}

void Cleaner::set_dry_mix(double share) {
  wanted_dry_mix_ = static_cast<float>(share);
  if (length_ == 0) dry_mix_ = wanted_dry_mix_;
}

const Channels& Cleaner::model_channels(const Channels& input) {
  if (layout_.mode != ChannelMode::Mix) return input;
  mix_down(input, mean_.front());
  return mean_;
}

std::vector<LevelMeter> Cleaner::measure(const Track& input) {
  FirResampler resampler = to_model_;
  std::vector meters(width_ / layout_.count, LevelMeter(layout_.count, model_rate_));
  const auto add = [&] {
    for (Index i = 0; i < std::ssize(meters); ++i) {
      meters[i].add(channels_of(noisy_, {i * layout_.count, layout_.count}));
    }
    clear_frames(noisy_);
  };
  input.play(
      [&](const Channels& piece) {
        resampler.push(model_channels(piece), noisy_);
        add();
      },
      rate_);
  resampler.finish(resampled_length(input.length, rate_, model_rate_), noisy_);
  add();
  return meters;
}

void Cleaner::run_model(bool last) {
  round_trip_.push(noisy_, lower_);
  for (Index i = 0; i < std::ssize(examples_); ++i) {
    const Index first = i * layout_.count;
    const float gain = 1 / corrections_[i].gain;
    const auto keep = [&](const Channels& part) {
      for (Index c = 0; c < layout_.count; ++c) {
        for (const float sample : part[c]) cleaned_[first + c].push_back(sample * gain);
      }
    };
    std::copy_n(noisy_.begin() + first, layout_.count, example_.begin());
    corrections_[i].apply(example_);
    keep(examples_[i].push(example_));
    if (last) keep(examples_[i].finish());
  }
  from_model_.push(cleaned_, wet_);
  clear_frames(noisy_);
  clear_frames(cleaned_);
}

const Channels& Cleaner::take_output() {
  const Index ready = std::min(frames_in(wet_), frames_in(dry_));
  for (Samples& channel : output_) channel.resize(ready);
  if (ready == 0) return output_;
  for (std::size_t c = 0; c < upper_bands_.size(); ++c) {
    upper_bands_[c].add_to(std::span(wet_[c]).first(ready), model_channels(dry_)[c], lower_[c]);
  }
  const auto glide = static_cast<float>(1 / (kGlideSeconds * static_cast<double>(out_rate_)));
  const float before = dry_mix_;
  for (Index c = 0; c < std::ssize(output_); ++c) {
    const Samples& wet = wet_[std::min(c, width_ - 1)];
    float mix = before;
    for (Index t = 0; t < ready; ++t) {
      if (mix != wanted_dry_mix_) mix = std::clamp(wanted_dry_mix_, mix - glide, mix + glide);
      output_[c][t] = mix == 0 ? wet[t] : (1 - mix) * wet[t] + mix * dry_[c][t];
    }
    dry_mix_ = mix;
  }
  for (Channels* queue : {&wet_, &dry_, &lower_}) drop_frames(*queue, ready);
  return output_;
}

const Channels& Cleaner::push(const Channels& input) {
  length_ += frames_in(input);
  to_output_.push(input, dry_);
  to_model_.push(model_channels(input), noisy_);
  run_model(false);
  return take_output();
}

const Channels& Cleaner::finish() {
  to_model_.finish(resampled_length(length_, rate_, model_rate_), noisy_);
  run_model(true);
  const Index length = out_rate_ == rate_ ? length_ : resampled_length(length_, rate_, out_rate_);
  from_model_.finish(length, wet_);
  round_trip_.finish(length, lower_);
  to_output_.finish(length, dry_);
  return take_output();
}

double Cleaner::latency() const {
  const double of_model =
      static_cast<double>(examples_.front().latency()) / static_cast<double>(model_rate_);
  return std::max(to_model_.latency() + from_model_.latency() + of_model, to_output_.latency());
}

void check_cleaned(const Channels& output, const std::string& input) {
  if (std::ranges::all_of(output, all_finite)) return;
  throw Error("the model's output for {} is not finite", input);
}

}  // namespace tutti::infer
