#include "sound/samples.h"

#include <algorithm>
#include <functional>

namespace tutti {

Index resampled_length(Index length, Index from, Index to) {
  return std::max<Index>(1, (length * to + from / 2) / from);
}

void amplify(Channels& channels, float gain) {
  for (Samples& channel : channels) {
    for (float& sample : channel) sample *= gain;
  }
}

void interleave(const Channels& channels, Index frames, float* samples) {
  const Index count = std::ssize(channels);
  for (Index c = 0; c < count; ++c) {
    for (Index t = 0; t < frames; ++t) samples[t * count + c] = channels[c][t];
  }
}

Samples interleaved(Channels channels) {
  if (channels.size() == 1) return std::move(channels[0]);
  Samples samples(std::ssize(channels) * frames_in(channels));
  interleave(channels, frames_in(channels), samples.data());
  return samples;
}

void separate(std::span<const float> samples, Channels& channels) {
  const Index count = std::ssize(channels);
  for (Index c = 0; c < count; ++c) {
    channels[c].resize(std::ssize(samples) / count);
    for (Index t = 0; t < std::ssize(channels[c]); ++t) channels[c][t] = samples[t * count + c];
  }
}

Channels separated(std::span<const float> samples, Index count) {
  Channels channels(count);
  separate(samples, channels);
  return channels;
}

void mix_down(const Channels& channels, Samples& mean) {
  mean = channels.at(0);
  for (const Samples& channel : std::span(channels).subspan(1)) {
    std::ranges::transform(mean, channel, mean.begin(), std::plus());
  }
  for (float& sample : mean) sample /= static_cast<float>(channels.size());
}

Samples mixed_down(const Channels& channels) {
  Samples mean;
  mix_down(channels, mean);
  return mean;
}

void reserve_frames(Channels& queue, Index count) {
  for (Samples& channel : queue) channel.reserve(count);
}

void drop_frames(Channels& queue, Index count) {
  for (Samples& channel : queue) channel.erase(channel.begin(), channel.begin() + count);
}

void append_frames(Channels& queue, const Channels& frames) {
  for (std::size_t c = 0; c < frames.size(); ++c) {
    queue[c].insert(queue[c].end(), frames[c].begin(), frames[c].end());
  }
}

Channels take_frames(Channels& queue, Index count) {
  Channels taken(queue.size());
  for (std::size_t c = 0; c < queue.size(); ++c) {
    taken[c].assign(queue[c].begin(), queue[c].begin() + count);
  }
  drop_frames(queue, count);
  return taken;
}

Channels channels_of(const Channels& all, Range channels) {
  return {all.begin() + channels.first, all.begin() + channels.end()};
}

}  // namespace tutti
