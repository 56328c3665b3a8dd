#include "data/audio/io/audio_encoder.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/heartbeat.h"

namespace tutti::data {
namespace {

/// libsndfile would round down, which adds an offset of half a step.
float on_grid(float sample, int sample_format) {
  const bool bytes = sample_format == SF_FORMAT_PCM_S8 || sample_format == SF_FORMAT_PCM_U8;
  if (!bytes && sample_format != SF_FORMAT_PCM_16 && sample_format != SF_FORMAT_PCM_24)
    return sample;
  const float steps = bytes ? 0x1p7F : (sample_format == SF_FORMAT_PCM_16 ? 0x1p15F : 0x1p23F);
  return std::rint(sample * steps) / steps;
}

/// Adds the samples that had to be clipped to `clipped`.
Samples interleave(const Channels& channels, std::span<const Index> places, Range frames,
                   int sample_format, Index& clipped) {
  const bool bounded = sample_format != SF_FORMAT_FLOAT && sample_format != SF_FORMAT_DOUBLE;
  Samples block;
  block.reserve(frames.count * channels.size());
  for (Index i = frames.first; i < frames.end(); ++i) {
    for (const Index place : places) {
      const Samples& channel = channels[place];
      const bool clips = bounded && std::abs(channel[i]) > 1;
      clipped += clips ? 1 : 0;
      block.push_back(clips ? std::copysign(1.0F, channel[i]) : on_grid(channel[i], sample_format));
    }
  }
  return block;
}

}  // namespace

Index encode_audio(SoundFile file, const AudioInfo& info, const std::string& name,
                   const AudioProducer& produce) {
  constexpr Index kMostFrames = 8192;
  // With clipping on, the scale is the one used for reading. The peak chunk holds the time.
  sf_command(file.get(), SFC_SET_CLIPPING, nullptr, SF_TRUE);
  sf_command(file.get(), SFC_SET_ADD_PEAK_CHUNK, nullptr, SF_FALSE);
  const bool ogg = (info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_OGG;
  const std::vector<Index> places =
      places_in_memory(ogg ? ogg_order(info.channels) : SpeakerOrder(), info.channels);
  Index clipped = 0;
  produce([&](const Channels& channels) {
    for (Index done = 0; done < frames_in(channels); done += kMostFrames) {
      const Index count = std::min(kMostFrames, frames_in(channels) - done);
      const Samples block =
          interleave(channels, places, {done, count}, info.format & SF_FORMAT_SUBMASK, clipped);
      if (sf_writef_float(file.get(), block.data(), count) != count) {
        throw Error("cannot write {}: {}", name, sf_strerror(file.get()));
      }
      beat();
    }
  });
  if (const int status = sf_close(file.release())) {
    throw Error("cannot write {}: {}", name, sf_error_number(status));
  }
  return clipped;
}

Index sample_bytes(int format) {
  switch (format & SF_FORMAT_SUBMASK) {
    case SF_FORMAT_PCM_16:
      return 2;
    case SF_FORMAT_PCM_24:
      return 3;
    case SF_FORMAT_PCM_32:
    case SF_FORMAT_FLOAT:
      return 4;
    case SF_FORMAT_DOUBLE:
      return 8;
    default:
      return 1;
  }
}

bool exceeds_32_bits(const AudioInfo& info) {
  constexpr Index kHeaderRoom = Index{1} << 16;
  return info.frames * info.channels * sample_bytes(info.format) > (Index{1} << 32) - kHeaderRoom;
}

}  // namespace tutti::data
