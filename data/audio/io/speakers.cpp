#include "data/audio/io/speakers.h"

#include <sndfile.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace tutti::data {
namespace {

constexpr Speakers kLeft = 0x1;
constexpr Speakers kRight = 0x2;
constexpr Speakers kCentre = 0x4;
constexpr Speakers kLfe = 0x8;
constexpr Speakers kBackLeft = 0x10;
constexpr Speakers kBackRight = 0x20;
constexpr Speakers kBackCentre = 0x100;
constexpr Speakers kSideLeft = 0x200;
constexpr Speakers kSideRight = 0x400;

/// By bit.
constexpr std::array kMapNames{SF_CHANNEL_MAP_LEFT,
                               SF_CHANNEL_MAP_RIGHT,
                               SF_CHANNEL_MAP_CENTER,
                               SF_CHANNEL_MAP_LFE,
                               SF_CHANNEL_MAP_REAR_LEFT,
                               SF_CHANNEL_MAP_REAR_RIGHT,
                               SF_CHANNEL_MAP_FRONT_LEFT_OF_CENTER,
                               SF_CHANNEL_MAP_FRONT_RIGHT_OF_CENTER,
                               SF_CHANNEL_MAP_REAR_CENTER,
                               SF_CHANNEL_MAP_SIDE_LEFT,
                               SF_CHANNEL_MAP_SIDE_RIGHT};

}  // namespace

SpeakerOrder ogg_order(Index channels) {
  static const std::vector<SpeakerOrder> orders{
      {kCentre},
      {kLeft, kRight},
      {kLeft, kCentre, kRight},
      {kLeft, kRight, kBackLeft, kBackRight},
      {kLeft, kCentre, kRight, kBackLeft, kBackRight},
      {kLeft, kCentre, kRight, kBackLeft, kBackRight, kLfe},
      {kLeft, kCentre, kRight, kSideLeft, kSideRight, kBackCentre, kLfe},
      {kLeft, kCentre, kRight, kSideLeft, kSideRight, kBackLeft, kBackRight, kLfe}};
  return channels <= std::ssize(orders) ? orders.at(channels - 1) : SpeakerOrder();
}

Speakers usual_speakers(Index channels) { return speakers_in(ogg_order(channels)); }

bool is_usual(Speakers speakers, Index channels) {
  // A single pair of surround channels may be called either.
  constexpr Speakers kEitherPair = kBackLeft | kBackRight | kSideLeft | kSideRight;
  const Speakers usual = usual_speakers(channels);
  return speakers == 0 || channels <= 2 || speakers == usual ||
         (channels >= 4 && channels <= 6 && speakers == (usual ^ kEitherPair));
}

bool needs_speaker_mask(Speakers speakers, Index channels) {
  return speakers != 0 && (channels > 2 || speakers != usual_speakers(channels));
}

SpeakerOrder order_of_map(std::span<const int> map) {
  SpeakerOrder order;
  for (const int name : map) {
    const auto* found = std::ranges::find(kMapNames, name);
    if (found == kMapNames.end()) return {};
    order.push_back(Speakers{1} << (found - kMapNames.begin()));
  }
  return std::popcount(speakers_in(order)) == std::ssize(order) ? order : SpeakerOrder();
}

std::vector<int> map_of(Speakers speakers, Index channels) {
  std::vector<int> map;
  for (std::size_t bit = 0; bit < kMapNames.size(); ++bit) {
    if ((speakers >> bit & 1U) != 0) map.push_back(kMapNames[bit]);
  }
  return std::ssize(map) == channels ? map : std::vector<int>();
}

Speakers speakers_in(const SpeakerOrder& order) {
  return std::reduce(order.begin(), order.end(), Speakers{0}, std::bit_or());
}

std::vector<Index> places_in_memory(const SpeakerOrder& order, Index channels) {
  std::vector<Index> places(channels);
  std::iota(places.begin(), places.end(), 0);
  const Speakers all = speakers_in(order);
  for (std::size_t c = 0; c < order.size(); ++c) places[c] = std::popcount(all & (order[c] - 1));
  return places;
}

}  // namespace tutti::data
