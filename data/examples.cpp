#include "data/examples.h"

#include <fmt/core.h>

#include <algorithm>

namespace tutti {
namespace {

struct Origin {
  const Recording& recording;
  Index channel;
};

Origin origin_of(const Split& split, const std::vector<Index>& ends, Index number) {
  const Index file = std::ranges::upper_bound(ends, number) - ends.begin() - 1;
  const Recording& recording = split.recordings.at(file);
  return {recording, (number - ends[file]) % recording.clean.info().channels};
}

Example load_span(const Split& split, const Origin& origin, Range span, Random& random) {
  const Recording& recording = origin.recording;
  Example example{.clean = recording.clean.read(origin.channel, span)};
  std::string other;
  if (recording.noisy) {
    other = recording.noisy->path();
    example.noisy = recording.noisy->read(origin.channel, span);
  } else {
    const double snr_db = random.uniform(split.min_snr_db, split.max_snr_db);
    example.noisy = example.clean;
    mix_in(example.noisy,
           draw_noise(split.noise, span.count, recording.clean.rate(), random, &other), snr_db);
  }
  example.origin = fmt::format(
      "{}{}{} from {:.2f} s", recording.clean.path().string(), other.empty() ? "" : " with ", other,
      static_cast<double>(span.first) / static_cast<double>(recording.clean.rate()));
  return example;
}

}  // namespace

Segments::Segments(Split split, Index segment, std::uint64_t seed)
    : split_(std::move(split)), segment_(segment), seed_(seed) {
  for (const Recording& recording : split_.recordings) {
    const Clip& clip = recording.clean;
    ends_.push_back(ends_.back() + ceil_div(clip.length(), segment) * clip.info().channels);
  }
}

Example Segments::load(Index epoch, Index number) const {
  const Origin origin = origin_of(split_, ends_, number);
  const Index available = origin.recording.clean.length();
  const Index length = std::min(segment_, available);
  Random random(seed_, "segment", epoch, number);
  return load_span(split_, origin, {random.below(available - length + 1), length}, random);
}

WholeFiles::WholeFiles(Split split) : split_(std::move(split)) {
  for (const Recording& recording : split_.recordings) {
    ends_.push_back(ends_.back() + recording.clean.info().channels);
  }
}

std::string WholeFiles::path(Index number) const {
  const Recording& recording = origin_of(split_, ends_, number).recording;
  return recording.noisy.value_or(recording.clean).path();
}

Example WholeFiles::load(Index number) const {
  const Origin origin = origin_of(split_, ends_, number);
  Random random(stable_hash(origin.recording.name), "validation", 0, origin.channel);
  return load_span(split_, origin, {0, origin.recording.clean.length()}, random);
}

}  // namespace tutti
