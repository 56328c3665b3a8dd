#include "data/audio/io/audio_writer.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/error.h"
#include "core/leftover.h"
#include "data/audio/io/audio_encoder.h"
#include "data/audio/io/audio_header.h"
#include "data/audio/io/audio_pipe.h"
#include "data/audio/io/bit_rate.h"
#include "data/audio/io/encode_ffmpeg.h"
#include "data/audio/io/metadata.h"
#include "data/audio/io/text_tags.h"

namespace tutti::data {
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

bool is_wav(int format) {
  const int container = format & SF_FORMAT_TYPEMASK;
  return container == SF_FORMAT_WAV || container == SF_FORMAT_WAVEX;
}

SF_INFO sound_info(const AudioInfo& info, int format) {
  return {.samplerate = static_cast<int>(info.rate),
          .channels = static_cast<int>(info.channels),
          .format = format};
}

[[noreturn]] void refuse_speakers(const Path& path, const AudioInfo& info) {
  throw InputError(
      "{} cannot say which loudspeakers its {} channels are for (mask {:#x}), so players would "
      "move them; write a .wav",
      path.string(), info.channels, info.speakers);
}

bool has_channel_map(int format) {
  const int container = format & SF_FORMAT_TYPEMASK;
  return container == SF_FORMAT_AIFF || container == SF_FORMAT_CAF;
}

/// With a header that can name the loudspeakers, if they need one.
int format_for_speakers(const Path& path, const AudioInfo& info) {
  const SF_INFO extensible = sound_info(info, SF_FORMAT_WAVEX | (info.format & SF_FORMAT_SUBMASK));
  if (is_wav(info.format) && needs_speaker_mask(info.speakers, info.channels) &&
      sf_format_check(&extensible) == SF_TRUE) {
    return extensible.format;
  }
  const bool named =
      (info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_RF64 || has_channel_map(info.format);
  if (!named && !is_usual(info.speakers, info.channels)) refuse_speakers(path, info);
  return info.format;
}

void set_channel_map(SNDFILE* file, const Path& path, const AudioInfo& info) {
  if (info.channels <= 2 || info.speakers == 0) return;
  const bool usual = is_usual(info.speakers, info.channels);
  std::vector<int> map =
      map_of(usual ? usual_speakers(info.channels) : info.speakers, info.channels);
  const auto bytes = static_cast<int>(bytes_of<int>(std::ssize(map)));
  const bool set =
      !map.empty() && sf_command(file, SFC_SET_CHANNEL_MAP_INFO, map.data(), bytes) == SF_TRUE;
  if (!set && !usual) refuse_speakers(path, info);
}

/// libsndfile guesses a mask from the number of channels, and cannot be told that there is none.
void set_speaker_mask(const Path& written, const AudioInfo& info) {
  if (info.speakers == 0 && info.channels <= 2) return;
  const InputFile input(written);
  const std::optional<WaveHeader> wave = parse_wave_header(reader_of(input));
  if (!wave || !wave->speakers_place) return;
  const Descriptor file(::open(written.c_str(), O_WRONLY | O_CLOEXEC), written);
  ::lseek(file.number(), *wave->speakers_place, SEEK_SET);
  file.write({reinterpret_cast<const char*>(&info.speakers), sizeof(info.speakers)});
}

/// For a length that is not known beforehand.
AudioProducer within_limit(const Path& path, const AudioInfo& info, const AudioProducer& produce) {
  return [&path, info, &produce](const ChannelSink& sink) {
    AudioInfo written = info;
    written.frames = 0;
    produce([&](const Channels& channels) {
      written.frames += frames_in(channels);
      fitting_format(path, written);
      sink(channels);
    });
  };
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
  const SF_INFO info = sound_info(like, container->format | (like.format & SF_FORMAT_SUBMASK));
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

int fitting_format(const Path& path, const AudioInfo& info) {
  constexpr std::array kUnlimited{SF_FORMAT_RF64, SF_FORMAT_W64,  SF_FORMAT_CAF, SF_FORMAT_AU,
                                  SF_FORMAT_NIST, SF_FORMAT_FLAC, SF_FORMAT_OGG, SF_FORMAT_MPEG};
  const int container = info.format & SF_FORMAT_TYPEMASK;
  if (!exceeds_32_bits(info) || std::ranges::count(kUnlimited, container) > 0) {
    return format_for_speakers(path, info);
  }
  const SF_INFO wide = sound_info(info, SF_FORMAT_RF64 | (info.format & SF_FORMAT_SUBMASK));
  if (is_wav(info.format) && sf_format_check(&wide) == SF_TRUE) return wide.format;
  throw InputError("{} would pass the 4 GiB that its format holds; write a .w64, .caf or .flac",
                   path.string());
}

Index write_audio(const Destination& to, const AudioInfo& info, const AudioProducer& produce,
                  const std::optional<Path>& original) {
  const Path& path = to.path;
  SF_INFO sound = sound_info(info, fitting_format(path, info));
  const bool endless = info.frames == kUnknownLength;
  Index clipped = 0;
  replace_file(to, [&](const Path& partial) {
    if (endless && is_wav(info.format)) {
      clipped = pour_audio({::open(partial.c_str(), O_WRONLY | O_CLOEXEC), path}, info, produce);
      return;
    }
    // libsndfile would create the file again, if a signal has just had it removed.
    SoundFile file(nullptr, sf_close);
    const Leftover leftover([&] {
      file = open_sound_file(partial, SFM_WRITE, sound, path);
      return partial;
    });
    if (has_channel_map(info.format)) set_channel_map(file.get(), path, info);
    // The chunks of these may hold a timecode or markers, which would be wrong at another rate.
    const int container = sound.format & SF_FORMAT_TYPEMASK;
    const bool counts_samples =
        is_wav(sound.format) || container == SF_FORMAT_RF64 || container == SF_FORMAT_AIFF;
    const bool copies = original && can_copy_metadata(InputFile(*original), sound.format) &&
                        (!counts_samples || probe_audio(*original).rate == info.rate);
    if (original && !copies) set_text_tags(file.get(), read_text_tags(*original));
    if (const auto rate = original ? bit_rate_of(*original, info) : std::nullopt)
      set_bit_rate(file.get(), info, *rate);
    clipped = encode_audio(std::move(file), info, path,
                           endless ? within_limit(path, info, produce) : produce);
    set_speaker_mask(partial, info);
    if (copies) copy_metadata(InputFile(*original), partial, sound.format);
  });
  return clipped;
}

Index write_audio(const Destination& to, const Audio& audio, int format) {
  const AudioInfo info{frames_in(audio.channels), audio.rate, std::ssize(audio.channels), format};
  return write_audio(to, info, [&](const ChannelSink& sink) { sink(audio.channels); });
}

AudioWriter writer_like(const std::optional<Path>& original, const Destination& to,
                        AudioInfo info) {
  const bool named_alike = original && to.path.extension() == original->extension();
  const MediaContainer* media =
      named_alike ? media_container_in(InputFile(*original)) : media_container_named(to.path);
  if (media != nullptr && media->muxer.empty())
    throw InputError("tutti cannot write {} files, such as {}; write a .wav or a .m4a",
                     media->extension, to.path.string());
  if (media != nullptr)
    return [=](const AudioProducer& produce) {
      return write_media(to, *media, info, produce, original);
    };
  info.format = named_alike ? format_like(info) : output_format(to.path, info);
  fitting_format(to.path, info);
  return [=](const AudioProducer& produce) { return write_audio(to, info, produce, original); };
}

}  // namespace tutti::data
