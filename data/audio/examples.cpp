#include "data/audio/examples.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace tutti::data {
namespace {

/// How many examples one stretch of a recording gives.
Index parts_of(const Split& split, const Recording& recording) {
  return split.channels.mode == ChannelMode::Each ? recording.clean.info().channels : 1;
}

struct Place {
  Index file;
  /// Among the examples of that file.
  Index number;
};

Place place_of(const std::vector<Index>& ends, Index number) {
  const Index file = std::ranges::upper_bound(ends, number) - ends.begin() - 1;
  return {file, number - ends[file]};
}

/// A stretch of a recording, with the channels of some of its examples side by side.
struct Signals {
  Channels clean;
  /// Empty unless the recording is a pair.
  Channels noisy;
};

Signals read_parts(const Split& split, const Recording& recording, Range parts, Range span) {
  const auto read = [&](const Clip& clip) {
    const ChannelMode mode = split.channels.mode;
    Channels all =
        clip.read(mode == ChannelMode::Each ? parts : Range{0, clip.info().channels}, span);
    return mode == ChannelMode::Mix ? Channels{mixed_down(all)} : std::move(all);
  };
  return {read(recording.clean), recording.noisy ? read(*recording.noisy) : Channels()};
}

/// Of one example.
Mixture mix(const Split& split, const Recording& recording, Signals signals, Range span,
            Random& random) {
  const Clip& clip = recording.clean;
  Mixture mixture{.speech = std::move(signals.clean)};
  mixture.clean = mixture.speech;
  std::string other;
  if (recording.noisy) {
    other = recording.noisy->label();
    mixture.noisy = std::move(signals.noisy);
  } else if (split.noise.empty()) {
    mixture.noisy = mixture.speech;
  } else {
    const double snr_db = split.snr_db.draw(random);
    Noise noise = draw_noise(split.noise, split.channels.count, span.count, clip.rate(), random);
    other = std::move(noise.origin);
    mixture.noisy = mixture.speech;
    mix_in(mixture.noisy, noise.channels, snr_db);
  }
  mixture.origin =
      fmt::format("{}{}{} from {:.2f} s", clip.label(), other.empty() ? "" : " with ", other,
                  static_cast<double>(span.first) / static_cast<double>(clip.rate()));
  return mixture;
}

/// A `spotless` input would equal its target, which leaves nothing to score. So it is degraded.
std::vector<bool> choose_steps(const std::vector<AugmentStep>& steps, bool spotless,
                               Random& random) {
  std::vector<bool> chosen(steps.size());
  std::vector<std::size_t> degrading;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    chosen[i] = random.uniform(0, 1) < steps[i].probability;
    if (!steps[i].change->degrades() || steps[i].probability == 0) continue;
    degrading.push_back(i);
    spotless = spotless && !chosen[i];
  }
  if (spotless && !degrading.empty()) chosen[degrading[random.below(std::ssize(degrading))]] = true;
  return chosen;
}

Example example_of(Mixture mixture) {
  return {interleaved(std::move(mixture.noisy)), interleaved(std::move(mixture.clean)),
          std::move(mixture.origin)};
}

}  // namespace

Segments::Segments(Split split, SegmentOptions options)
    : split_(std::move(split)), options_(options), window_(options_.length) {
  for (Index i = std::ssize(split_.augment) - 1; i >= 0; --i)
    window_ += split_.augment[i].change->margin(window_);
  std::map<double, Pool> by_weight;
  for (Index i = 0; i < std::ssize(split_.recordings); ++i) {
    const Recording& recording = split_.recordings[i];
    Pool& pool = by_weight[recording.weight];
    pool.recordings.push_back(i);
    pool.ends.push_back(pool.ends.back() +
                        crops_in(recording.clean.length()) * parts_of(split_, recording));
  }
  pools_.reserve(by_weight.size());
  for (auto& [weight, pool] : by_weight) {
    const Index count = std::llround(weight * static_cast<double>(pool.ends.back()));
    pool.numbers = {size_, std::max<Index>(count, 1)};
    size_ = pool.numbers.end();
    pools_.push_back(std::move(pool));
  }
}

Index Segments::crops_in(Index length) const {
  if (!options_.stride) return ceil_div(length, options_.length);
  const Index to_cover = 1 + ceil_div(std::max<Index>(length - window_, 0), *options_.stride);
  // A stride beyond the window could step over the end.
  return std::min(to_cover, ceil_div(length, *options_.stride));
}

const Segments::Pool& Segments::pool_of(Index number) const {
  return *std::ranges::find_if(pools_,
                               [&](const Pool& each) { return number < each.numbers.end(); });
}

Mixture Segments::crop(Index epoch, Index number) const {
  const Pool& pool = pool_of(number);
  const Index segments = pool.ends.back();
  const Index own = number - pool.numbers.first;
  Index segment = own % segments;
  // A last, partial pass takes other segments in each epoch.
  if (own / segments == pool.numbers.count / segments) {
    const std::uint64_t key = Random(options_.seed, "partial pass", 0, pool.numbers.first).bits();
    segment = shuffled(segment, segments, key, epoch);
  }
  const Place place = place_of(pool.ends, segment);
  const Recording& recording = split_.recordings[pool.recordings[place.file]];
  const Index parts = parts_of(split_, recording);
  const Index available = recording.clean.length();
  Random random(options_.seed, "segment", epoch, number);
  const Index first = options_.stride ? place.number / parts * *options_.stride
                                      : random.below(std::max<Index>(available - window_, 0) + 1);
  const Range span{first, std::min(window_, available - first)};
  return mix(split_, recording, read_parts(split_, recording, {place.number % parts, 1}, span),
             span, random);
}

Samples Segments::any_speech(Index length, Random& random) const {
  const Pool& pool = pool_of(random.below(size_));
  const Place place = place_of(pool.ends, random.below(pool.ends.back()));
  const Clip& clip = split_.recordings[pool.recordings[place.file]].clean;
  const Index channel = random.below(clip.info().channels);
  return clip.read(channel, {random.below(std::max<Index>(clip.length() - length, 0) + 1), length});
}

Mixture Segments::augmented(Index epoch, Index number, Index steps) const {
  Mixture mixture = crop(epoch, number);
  if (steps == 0) return mixture;
  // The engine cuts the epoch's shuffled order into batches.
  const std::uint64_t seed = options_.seed;
  const Index position = unshuffled(number, size_, seed, epoch);
  const Index seat = position % options_.batch_size;
  const Range batch{position - seat, std::min(options_.batch_size, size_ - position + seat)};
  for (Index i = 0; i < steps; ++i) {
    const AugmentStep& step = split_.augment[i];
    Random random(seed, fmt::format("augment {}", i), epoch,
                  step.change->spans_batch() ? batch.first : number);
    if (random.uniform(0, 1) >= step.probability) continue;
    const auto mate = [&](std::uint64_t key) {
      const Index other = batch.first + shuffled(seat, batch.count, key, epoch);
      return augmented(epoch, shuffled(other, size_, seed, epoch), i);
    };
    step.change->apply(mixture,
                       {.rate = split_.recordings[0].clean.rate(),
                        .responses = split_.responses.at(i),
                        .noise = split_.noise,
                        .any_speech = std::bind_front(&Segments::any_speech, this),
                        .batch_mate = mate},
                       random);
  }
  return mixture;
}

Example Segments::load(Index epoch, Index number) const {
  Mixture mixture = augmented(epoch, number, std::ssize(split_.augment));
  mixture.shorten(options_.length);
  return example_of(std::move(mixture));
}

WholeFiles::WholeFiles(Split split) : split_(std::move(split)) {
  for (const Recording& recording : split_.recordings) {
    ends_.push_back(ends_.back() + parts_of(split_, recording));
  }
}

std::string WholeFiles::path(Index number) const {
  const Recording& recording = split_.recordings.at(place_of(ends_, number).file);
  return recording.noisy.value_or(recording.clean).label();
}

std::string WholeFiles::name(Index number) const {
  const Place place = place_of(ends_, number);
  const Recording& recording = split_.recordings.at(place.file);
  if (parts_of(split_, recording) == 1) return recording.name;
  return fmt::format("{}.ch{}", recording.name, place.number + 1);
}

Index WholeFiles::file_of(Index number) const { return place_of(ends_, number).file; }

std::vector<Example> WholeFiles::load(Index file, Range span) const {
  const Recording& recording = split_.recordings.at(file);
  const Index count = split_.channels.count;
  std::vector<Example> loaded(examples(file).count);
  Signals all = read_parts(split_, recording, {0, std::ssize(loaded)}, span);
  for (Index part = 0; part < std::ssize(loaded); ++part) {
    const auto take = [&](Channels& channels) {
      if (channels.empty()) return Channels();
      const auto first = std::make_move_iterator(channels.begin() + part * count);
      return Channels(first, first + count);
    };
    Random random(stable_hash(recording.name), "validation", span.first, part);
    Mixture mixture = mix(split_, recording, {take(all.clean), take(all.noisy)}, span, random);
    const bool spotless = !recording.noisy && split_.noise.empty();
    const std::vector<bool> chosen = choose_steps(split_.augment, spotless, random);
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      if (chosen[i])
        split_.augment[i].change->apply(mixture, {rate(), split_.responses[i]}, random);
    }
    loaded[part] = example_of(std::move(mixture));
  }
  return loaded;
}

Example WholeFiles::load(Index number) const {
  const Place place = place_of(ends_, number);
  return std::move(
      load(place.file, {0, split_.recordings.at(place.file).clean.length()})[place.number]);
}

}  // namespace tutti::data
