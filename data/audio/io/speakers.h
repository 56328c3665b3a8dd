// Which loudspeaker each channel of a file is for. In memory, channels always have WAV's order.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/index.h"

namespace tutti::data {

/// WAV's channel mask: a bit for each loudspeaker. 0 is unknown.
using Speakers = std::uint32_t;

/// The loudspeaker of each channel, as a file stores them.
using SpeakerOrder = std::vector<Speakers>;

/// What FLAC and Ogg mean by so many channels, and players take them for; 0 past eight.
Speakers usual_speakers(Index channels);
/// Whether a container that records no loudspeakers keeps these.
bool is_usual(Speakers speakers, Index channels);
/// Whether a WAV needs the extensible header for them.
bool needs_speaker_mask(Speakers speakers, Index channels);

/// Of Vorbis and Opus; empty past eight channels.
SpeakerOrder ogg_order(Index channels);
/// From and to libsndfile's channel maps. Empty if one has what the other lacks.
SpeakerOrder order_of_map(std::span<const int> map);
std::vector<int> map_of(Speakers speakers, Index channels);

Speakers speakers_in(const SpeakerOrder& order);
/// For each stored channel, its place in memory.
std::vector<Index> places_in_memory(const SpeakerOrder& order, Index channels);

}  // namespace tutti::data
