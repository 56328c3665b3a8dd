#include "data/audio/clip.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "core/terminal.h"
#include "data/audio/audio_cache.h"
#include "data/audio/resample.h"

namespace tutti::data {

Clip::Clip(const Path& path, Index rate) : Clip(path, {probe_audio(path)}, rate, nullptr) {}

Clip::Clip(std::string path, AudioFacts facts, Index rate, std::shared_ptr<AudioCache> cache)
    : path_(std::move(path)),
      info_(std::move(facts.info)),
      levels_(facts.levels),
      rate_(rate > 0 ? rate : info_.rate),
      cache_(std::move(cache)) {}

Index Clip::length() const { return resampled_length(info_.frames, info_.rate, rate_); }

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
  const Index end_frame = std::min(ceil_div((end + margin) * info_.rate, rate_), info_.frames);

  const Range frames{first_frame, end_frame - first_frame};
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
  Audio audio = read_audio(path_, info_, {0, info_.frames});
  if (audio.rate == rate_) return audio;
  for (Samples& channel : audio.channels) channel = resample(channel, audio.rate, rate_, length());
  audio.rate = rate_;
  return audio;
}

void check_aligned(const Clip& reference, const Clip& other) {
  const AudioInfo& a = reference.info();
  const AudioInfo& b = other.info();
  if (a.channels != b.channels) {
    throw InputError("{} has {} but {} has {}; pairs must be alike", other.path().string(),
                     counted(b.channels, "channel"), reference.path().string(), a.channels);
  }
  // Between two rates, lengths can only agree to within a sample of the lower one.
  if (std::abs(a.frames * b.rate - b.frames * a.rate) >= std::max(a.rate, b.rate)) {
    const auto length = [&](const AudioInfo& info) {
      return counted(info.frames, "sample") +
             (a.rate == b.rate ? "" : fmt::format(" at {} Hz", info.rate));
    };
    throw InputError("{} has {} but {} has {}; pairs must be aligned", other.path().string(),
                     length(b), reference.path().string(), length(a));
  }
}

}  // namespace tutti::data
