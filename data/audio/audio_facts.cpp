#include "data/audio/audio_facts.h"

#include <bit>

#include "core/floats.h"
#include "core/heartbeat.h"
#include "core/running_hash.h"

namespace tutti::data {
namespace {

/// Clipping leaves equal samples in a row at the peak, even if the level was lowered afterwards.
class FlatTops {
 public:
  void add(const Samples& samples) {
    float highest = 0;
    for (const float sample : samples) highest = std::max(highest, std::abs(sample));
    // The two rails of an integer format are a step apart.
    if (highest * kNear > peak) count = 0;
    peak = std::max(peak, highest);
    if (highest < peak * kNear) return;
    for (std::size_t i = 2; i < samples.size(); ++i) {
      const bool flat = samples[i] == samples[i - 1] && samples[i] == samples[i - 2];
      count += flat && std::abs(samples[i]) >= peak * kNear ? 1 : 0;
    }
  }

  float peak = 0;
  Index count = 0;

 private:
  static constexpr float kNear = 0.99F;
};

constexpr Index kFixedFacts = 8;

}  // namespace

FileIndex::Facts examine_audio(const Path& path) {
  constexpr Index kPiece = Index{1} << 15;
  AudioReader reader(path);
  const AudioInfo& info = reader.info();
  RunningHash hash;
  FlatTops tops;
  for (Index first = 0; first < info.frames; first += kPiece) {
    for (const Samples& channel : reader.read(kPiece).channels) {
      hash.add(bytes_in(channel));
      tops.add(channel);
    }
    beat();
  }
  FileIndex::Facts facts{info.frames,
                         info.rate,
                         info.channels,
                         info.format,
                         info.bytes,
                         static_cast<Index>(hash.value()),
                         std::bit_cast<std::int32_t>(tops.peak),
                         tops.count};
  facts.insert(facts.end(), info.landmarks.begin(), info.landmarks.end());
  return facts;
}

AudioFacts audio_facts(const FileIndex::Facts& facts) {
  const Index flat = facts.at(kFixedFacts - 1);
  return {{facts[0],
           facts[1],
           facts[2],
           static_cast<int>(facts[3]),
           facts[4],
           {facts.begin() + kFixedFacts, facts.end()}},
          {static_cast<std::uint64_t>(facts[5]),
           std::bit_cast<float>(static_cast<std::int32_t>(facts[6])),
           static_cast<float>(flat) / static_cast<float>(facts[0] * facts[2])}};
}

}  // namespace tutti::data
