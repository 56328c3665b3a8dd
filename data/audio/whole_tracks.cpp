#include "data/audio/whole_tracks.h"

#include <algorithm>

#include "core/heartbeat.h"
#include "data/audio/augment/filters.h"
#include "data/audio/mixing/noise_draw.h"

namespace tutti::data {
namespace {

/// The channels of several tracks of one length, side by side.
Track side_by_side(const std::vector<Track>& parts) {
  Track all{parts.front().rate, 0, parts.front().length};
  for (const Track& part : parts) all.channels += part.channels;
  all.open = [parts] {
    std::vector<TrackReader> readers(parts.size());
    std::ranges::transform(parts, readers.begin(), [](const Track& part) { return part.open(); });
    return [readers](Index count) {
      Channels channels;
      for (const TrackReader& read : readers) {
        std::ranges::move(read(count), std::back_inserter(channels));
      }
      return channels;
    };
  };
  return all;
}

/// `a` plus `b`, each of whose channels has a gain.
Track plus_scaled(Track a, const Track& b, const std::vector<double>& gains) {
  a.open = [open_a = a.open, open_b = b.open, gains] {
    return [read_a = open_a(), read_b = open_b(), gains](Index count) {
      Channels sum = read_a(count);
      const Channels other = read_b(count);
      for (std::size_t c = 0; c < sum.size(); ++c) {
        for (Index t = 0; t < count; ++t) sum[c][t] += static_cast<float>(gains[c] * other[c][t]);
      }
      return sum;
    };
  };
  return a;
}

Track looped(const Track& track, Index offset, Index length) {
  return {track.rate, track.channels, length, [track, offset] {
            TrackReader read = track.open();
            for (Index left = offset; left > 0; left -= kPieceFrames) {
              read(std::min(left, kPieceFrames));
            }
            return [track, read, left = track.length - offset](Index count) mutable {
              Channels channels(track.channels);
              while (count > 0) {
                if (left == 0) {
                  read = track.open();
                  left = track.length;
                }
                const Index some = std::min(count, left);
                append_frames(channels, read(some));
                count -= some;
                left -= some;
              }
              return channels;
            };
          }};
}

Track coloured_track(Colour colour, Index rate, Index length, Random& random) {
  const ColouredNoise start(colour, rate, random);
  ColouredNoise end = start;
  for (Index left = length; left > 0; left -= kPieceFrames) {
    end.next(std::min(left, kPieceFrames));
    beat();
  }
  random = end.random();
  return {rate, 1, length, [start] {
            return [noise = start](Index count) mutable { return Channels{noise.next(count)}; };
          }};
}

Track noise_track(std::span<const NoiseSource> sources, const Track& speech, Random& random) {
  const NoiseDraw draw = choose_noise(sources, speech.channels, speech.length, random);
  std::vector<Track> parts(draw.file != nullptr ? draw.cuts.size() : speech.channels);
  if (draw.file == nullptr) {
    for (Track& part : parts)
      part = coloured_track(draw.colour, speech.rate, speech.length, random);
    return side_by_side(parts);
  }
  Track sound = track_of(draw.file->clip);
  if (draw.file->speech)
    sound = plus_scaled(sound, track_of(*draw.file->speech), std::vector(sound.channels, -1.0));
  sound = held_if_short(sound);
  std::ranges::transform(draw.cuts, parts.begin(), [&](const NoiseCut& cut) {
    return looped(channels_of(sound, cut.channels), cut.offset, speech.length);
  });
  return side_by_side(parts);
}

/// Of each `count` channels together.
std::vector<double> track_energies(const Track& track, Index count) {
  std::vector<double> energies(track.channels / count);
  track.play([&](const Channels& piece) {
    for (Index i = 0; i < std::ssize(energies); ++i)
      energies[i] += energy_of(channels_of(piece, {i * count, count}));
    beat();
  });
  return energies;
}

}  // namespace

ExampleTracks WholeTracks::load(Index file, Range span) const {
  Audio noisy{files_.rate()};
  Audio clean{files_.rate()};
  for (const Example& example : files_.load(file, span)) {
    const Index count = split().channels.count;
    std::ranges::move(separated(example.noisy, count), std::back_inserter(noisy.channels));
    std::ranges::move(separated(example.clean, count), std::back_inserter(clean.channels));
  }
  return {track_of(std::move(noisy)), track_of(std::move(clean))};
}

Track WholeTracks::example_channels(const Clip& clip) const {
  Track track = track_of(clip);
  if (split().channels.mode != ChannelMode::Mix) return track;
  track.channels = 1;
  track.open = [open = track.open] {
    return [read = open()](Index count) { return Channels{mixed_down(read(count))}; };
  };
  return track;
}

Track WholeTracks::in_pieces(Index file, Track ExampleTracks::*side) const {
  const Index length = split().recordings[file].clean.length();
  const Index channels = examples(file).count * split().channels.count;
  const auto open = [=, this] {
    return [=, this, ready = Channels(channels), next = Index{0}](Index count) mutable {
      while (frames_in(ready) < count) {
        const Range span = Range{0, length}.piece(next++, ceil_div(length, kPieceFrames));
        append_frames(ready, (load(file, span).*side).open()(span.count));
      }
      return take_frames(ready, count);
    };
  };
  return {files_.rate(), channels, length, open};
}

Track WholeTracks::with_noise(const Track& clean, Index file) const {
  const Index count = split().channels.count;
  const std::vector<double> energies = track_energies(clean, count);
  std::vector<Track> noises(energies.size());
  std::vector<double> gains;
  for (Index part = 0; part < std::ssize(noises); ++part) {
    Random random(stable_hash(split().recordings[file].name), "validation", 0, part);
    const double snr_db = split().snr_db.draw(random);
    noises[part] = noise_track(split().noise, {clean.rate, count, clean.length}, random);
    gains.insert(gains.end(), count,
                 noise_gain(energies[part], track_energies(noises[part], count)[0], snr_db));
  }
  return plus_scaled(clean, side_by_side(noises), gains);
}

ExampleTracks WholeTracks::open(Index file) const {
  const Recording& recording = split().recordings[file];
  if (recording.clean.length() <= kPieceFrames) return load(file, {0, recording.clean.length()});
  if (!split().augment.empty())
    return {in_pieces(file, &ExampleTracks::noisy), in_pieces(file, &ExampleTracks::clean)};
  const Track clean = example_channels(recording.clean);
  Track noisy = recording.noisy ? example_channels(*recording.noisy) : with_noise(clean, file);
  // Two rates can round to lengths that differ slightly.
  noisy.length = clean.length;
  return {noisy, clean};
}

}  // namespace tutti::data
