#include "data/audio_writer.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/error.h"
#include "data/sound_file.h"

namespace tutti {
namespace {

struct Container {
  std::string_view extension;
  int format;
  /// For when the wanted sample format does not fit.
  int usual_samples;
};

constexpr std::array<Container, 15> kContainers{{
    {".wav", SF_FORMAT_WAV, SF_FORMAT_FLOAT},
    {".wave", SF_FORMAT_WAV, SF_FORMAT_FLOAT},
    {".flac", SF_FORMAT_FLAC, SF_FORMAT_PCM_24},
    {".ogg", SF_FORMAT_OGG, SF_FORMAT_VORBIS},
    {".oga", SF_FORMAT_OGG, SF_FORMAT_VORBIS},
    {".opus", SF_FORMAT_OGG, SF_FORMAT_OPUS},
    {".mp3", SF_FORMAT_MPEG, SF_FORMAT_MPEG_LAYER_III},
    {".aif", SF_FORMAT_AIFF, SF_FORMAT_PCM_24},
    {".aiff", SF_FORMAT_AIFF, SF_FORMAT_PCM_24},
    {".aifc", SF_FORMAT_AIFF, SF_FORMAT_FLOAT},
    {".caf", SF_FORMAT_CAF, SF_FORMAT_FLOAT},
    {".w64", SF_FORMAT_W64, SF_FORMAT_FLOAT},
    {".rf64", SF_FORMAT_RF64, SF_FORMAT_FLOAT},
    {".au", SF_FORMAT_AU, SF_FORMAT_FLOAT},
    {".sph", SF_FORMAT_NIST, SF_FORMAT_PCM_16},
}};

const Container* container_of(const Path& path) {
  std::string extension = path.extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const auto* found = std::ranges::find(kContainers, extension, &Container::extension);
  return found != kContainers.end() ? found : nullptr;
}

constexpr Index kBlockFrames = 8192;

/// libsndfile would round down, which adds an offset of half a step.
float on_grid(float sample, int sample_format) {
  const bool bytes = sample_format == SF_FORMAT_PCM_S8 || sample_format == SF_FORMAT_PCM_U8;
  if (!bytes && sample_format != SF_FORMAT_PCM_16 && sample_format != SF_FORMAT_PCM_24)
    return sample;
  const float steps = bytes ? 0x1p7F : (sample_format == SF_FORMAT_PCM_16 ? 0x1p15F : 0x1p23F);
  return std::rint(sample * steps) / steps;
}

/// Adds the samples that had to be clipped to `clipped`.
Samples interleave(const Audio& audio, Range frames, int sample_format, Index& clipped) {
  const bool bounded = sample_format != SF_FORMAT_FLOAT && sample_format != SF_FORMAT_DOUBLE;
  Samples block;
  for (Index i = frames.first; i < frames.end(); ++i) {
    for (const Samples& channel : audio.channels) {
      const bool clips = bounded && std::abs(channel[i]) > 1;
      clipped += clips ? 1 : 0;
      block.push_back(clips ? std::copysign(1.0F, channel[i]) : on_grid(channel[i], sample_format));
    }
  }
  return block;
}

}  // namespace

bool has_audio_extension(const Path& path) { return container_of(path) != nullptr; }

int output_format(const Path& path, const AudioInfo& like) {
  const Container* container = container_of(path);
  if (container == nullptr) {
    throw InputError(
        "{} does not end in an audio extension such as .wav or .flac; end a folder in /",
        path.string());
  }
  SF_INFO info{.samplerate = static_cast<int>(like.rate),
               .channels = static_cast<int>(like.channels),
               .format = container->format | (like.format & SF_FORMAT_SUBMASK)};
  // A lossy codec goes with its extension, and never into another container.
  const auto lossy = [](int format) {
    const int samples = format & SF_FORMAT_SUBMASK;
    return samples == SF_FORMAT_VORBIS || samples == SF_FORMAT_OPUS ||
           (samples >= SF_FORMAT_MPEG_LAYER_I && samples <= SF_FORMAT_MPEG_LAYER_III);
  };
  if (!lossy(like.format) && sf_format_check(&info) == SF_TRUE) return info.format;
  return container->format | container->usual_samples;
}

int format_like(const AudioInfo& like) { return like.format & ~SF_FORMAT_ENDMASK; }

int float_wav_format() { return SF_FORMAT_WAV | SF_FORMAT_FLOAT; }

Index write_audio(const Path& path, const Audio& audio, int format) {
  const Index frames = std::ssize(audio.channels.at(0));
  Index clipped = 0;
  replace_file(path, [&](const Path& partial) {
    SF_INFO info{.samplerate = static_cast<int>(audio.rate),
                 .channels = static_cast<int>(audio.channels.size()),
                 .format = format};
    SoundFile file = open_sound_file(partial, SFM_WRITE, info, path);
    // With clipping on, the scale is the one used for reading. The peak chunk holds the time.
    sf_command(file.get(), SFC_SET_CLIPPING, nullptr, SF_TRUE);
    sf_command(file.get(), SFC_SET_ADD_PEAK_CHUNK, nullptr, SF_FALSE);
    for (Index done = 0; done < frames; done += kBlockFrames) {
      const Index count = std::min(kBlockFrames, frames - done);
      const Samples block = interleave(audio, {done, count}, format & SF_FORMAT_SUBMASK, clipped);
      if (sf_writef_float(file.get(), block.data(), count) != count) {
        throw Error("cannot write {}: {}", path.string(), sf_strerror(file.get()));
      }
    }
    if (const int status = sf_close(file.release())) {
      throw Error("cannot write {}: {}", path.string(), sf_error_number(status));
    }
  });
  return clipped;
}

}  // namespace tutti
