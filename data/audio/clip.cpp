#include "data/audio/clip.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "data/audio/audio_cache.h"
#include "data/audio/resample.h"

namespace tutti::data {

Clip::Clip(const Path& path, Index rate) : Clip(path, {probe_audio(path)}, rate, nullptr) {}

Clip::Clip(std::string path, AudioFacts facts, Index rate, std::shared_ptr<AudioCache> cache)
    : path_(std::move(path)),
      info_(std::move(facts.info)),
      levels_(facts.levels),
      frames_{0, info_.frames},
      rate_(rate > 0 ? rate : info_.rate),
      cache_(std::move(cache)) {}

Index Clip::length() const { return resampled_length(frames_.count, info_.rate, rate_); }

void Clip::cut_to(const std::optional<ListedSegment>& segment) {
  if (!segment) return;
  frames_ = segment->frames_in(path_, info_.frames, info_.rate);
  is_segment_ = true;
}

std::string Clip::segment_text() const {
  return is_segment_ ? fmt::format(" (samples {} to {})", frames_.first, frames_.end()) : "";
}

Channels Clip::read(Range channels, Range samples) const {
  const Index end = std::min(samples.end(), length());
  Channels result(channels.count, Samples(samples.count));
  if (end <= samples.first) return result;

  // Starting where the two sample grids meet, and a filter's reach early, gives the same samples as
  // resampling the whole file.
  constexpr Index kFilterReach = 256;
  const Index margin = rate_ == info_.rate ? 0 : kFilterReach * ceil_div(rate_, info_.rate);
  const Index period = rate_ / std::gcd(rate_, info_.rate);
  const Index start = std::max<Index>(samples.first - margin, 0) / period * period;
  const Index first_frame = start * info_.rate / rate_;
  const Index end_frame = std::min(ceil_div((end + margin) * info_.rate, rate_), frames_.count);

  const Range frames{frames_.first + first_frame, end_frame - first_frame};
  const Audio audio =
      cache_ ? cache_->read(path_, info_, frames, channels) : read_audio(path_, info_, frames);
  for (Index c = 0; c < channels.count; ++c) {
    const Samples span = resample(audio.channels.at((cache_ ? 0 : channels.first) + c), info_.rate,
                                  rate_, end - start);
    std::copy(span.begin() + (samples.first - start), span.end(), result[c].begin());
  }
  return result;
}

Samples Clip::read(Index channel, Range samples) const {
  return std::move(read(Range{channel, 1}, samples).front());
}

Audio Clip::read_all() const {
  Audio audio = read_audio(path_, info_, frames_);
  if (audio.rate == rate_) return audio;
  for (Samples& channel : audio.channels) channel = resample(channel, audio.rate, rate_, length());
  audio.rate = rate_;
  return audio;
}

}  // namespace tutti::data
