// Sound in memory, and what is done to its channels and frames.
#pragma once

#include <span>
#include <vector>

#include "core/index.h"

namespace tutti {

using Samples = std::vector<float>;
/// Equally long.
using Channels = std::vector<Samples>;

constexpr Index kMinSampleRate = 1000;
constexpr Index kMaxSampleRate = 768'000;
constexpr Index kMaxAudioChannels = 256;

/// At least one sample.
Index resampled_length(Index length, Index from, Index to);

inline Index frames_in(const Channels& channels) { return std::ssize(channels.front()); }
Channels channels_of(const Channels& all, Range channels);
void amplify(Channels& channels, float gain);

/// [time, channels].
Samples interleaved(Channels channels);
Channels separated(std::span<const float> samples, Index count);
Samples mixed_down(const Channels& channels);

/// From the front.
Channels take_frames(Channels& queue, Index count);

// These allocate nothing while the frames fit the room that was reserved.
void reserve_frames(Channels& queue, Index count);
void append_frames(Channels& queue, const Channels& frames);
void drop_frames(Channels& queue, Index count);
inline void clear_frames(Channels& queue) { drop_frames(queue, frames_in(queue)); }
void mix_down(const Channels& channels, Samples& mean);
void interleave(const Channels& channels, Index frames, float* samples);
void separate(std::span<const float> samples, Channels& channels);

}  // namespace tutti
