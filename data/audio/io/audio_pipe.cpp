#include "data/audio/io/audio_pipe.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/floats.h"
#include "core/terminal.h"
#include "data/audio/io/audio_encoder.h"
#include "data/audio/io/wave_header.h"

namespace tutti::data {
namespace {

struct WavSamples {
  int format;
  /// What a header calls them.
  int tag;
};

constexpr auto kPipedSamples = std::to_array<WavSamples>({
    {SF_FORMAT_PCM_U8, 1},
    {SF_FORMAT_PCM_16, 1},
    {SF_FORMAT_PCM_24, 1},
    {SF_FORMAT_PCM_32, 1},
    {SF_FORMAT_FLOAT, 3},
    {SF_FORMAT_DOUBLE, 3},
    {SF_FORMAT_ALAW, 6},
    {SF_FORMAT_ULAW, 7},
});

const WavSamples* piped_samples(int format) {
  const auto* found =
      std::ranges::find(kPipedSamples, format & SF_FORMAT_SUBMASK, &WavSamples::format);
  return found != kPipedSamples.end() ? found : nullptr;
}

/// libsndfile converts between floats and bare samples in `bytes`. It takes from their front, and
/// adds to their back.
SoundFile open_bare_samples(std::string& bytes, int mode, const AudioInfo& info) {
  SF_VIRTUAL_IO calls{.get_filelen = [](void*) { return sf_count_t{1} << 60; },
                      .seek = [](sf_count_t, int, void*) { return sf_count_t{0}; },
                      .read =
                          [](void* to, sf_count_t count, void* user) {
                            auto& queue = *static_cast<std::string*>(user);
                            const std::size_t taken = queue.copy(static_cast<char*>(to), count);
                            queue.erase(0, taken);
                            return static_cast<sf_count_t>(taken);
                          },
                      .write =
                          [](const void* from, sf_count_t count, void* user) {
                            static_cast<std::string*>(user)->append(static_cast<const char*>(from),
                                                                    count);
                            return count;
                          },
                      .tell = [](void*) { return sf_count_t{0}; }};
  const int order = mode == SFM_READ && (info.format & SF_FORMAT_ENDMASK) == SF_ENDIAN_BIG
                        ? SF_ENDIAN_BIG
                        : SF_ENDIAN_LITTLE;
  SF_INFO sound{.samplerate = static_cast<int>(info.rate),
                .channels = static_cast<int>(info.channels),
                .format = SF_FORMAT_RAW | order | (info.format & SF_FORMAT_SUBMASK)};
  SoundFile file(sf_open_virtual(&calls, mode, &sound, &bytes), sf_close);
  if (!file) throw Error("cannot convert bare samples: {}", sf_strerror(nullptr));
  return file;
}

Index frame_bytes(const AudioInfo& info) { return info.channels * sample_bytes(info.format); }

/// 0 for samples that a pipe cannot carry.
int piped_format(const WaveHeader& header) {
  for (const WavSamples& samples : kPipedSamples) {
    if (samples.tag != header.coding || sample_bytes(samples.format) != header.width) continue;
    return SF_FORMAT_WAV | samples.format | (header.chunking.big_endian ? SF_ENDIAN_BIG : 0);
  }
  return 0;
}

}  // namespace

int raw_format(std::string_view name) {
  return SF_FORMAT_RAW | (name == "s16le" ? SF_FORMAT_PCM_16 : SF_FORMAT_FLOAT);
}

int piped_wav_format(int format) {
  const WavSamples* samples = piped_samples(format);
  return SF_FORMAT_WAV | (samples != nullptr ? samples->format : SF_FORMAT_FLOAT);
}

// libsndfile would stop at the length that a writer guessed, and may read past the header.
AudioInfo read_piped_header(Descriptor& pipe) {
  constexpr Index kLargestHeader = Index{1} << 24;
  const auto refusal = [&](const char* reason) {
    return InputError("{} {}; send a WAV of PCM or floats, or bare samples with --raw", pipe.name(),
                      reason);
  };
  std::string taken;
  const std::optional<WaveHeader> header = parse_wave_header([&](Range bytes) {
    if (bytes.end() > kLargestHeader) throw refusal("has a damaged header");
    std::string more(std::max<Index>(bytes.end() - std::ssize(taken), 0), '\0');
    if (pipe.read(more) < std::ssize(more)) throw refusal("ended before its first sample");
    taken += more;
    return taken.substr(bytes.first, bytes.count);
  });
  if (!header) throw refusal("does not start as a WAV does");
  if (std::ssize(taken) != header->data.first) throw refusal("has its format after its samples");
  AudioInfo info{.frames = kUnknownLength,
                 .rate = header->rate,
                 .channels = header->channels,
                 .format = piped_format(*header),
                 .speakers = header->speakers};
  if (info.format == 0) throw refusal("has samples of another kind");
  if (info.rate < kMinSampleRate || info.rate > kMaxSampleRate || info.channels < 1 ||
      info.channels > kMaxAudioChannels) {
    throw InputError("{} has {} at {} Hz; tutti takes 1 to {}, at {} to {} Hz", pipe.name(),
                     counted(info.channels, "channel"), info.rate, kMaxAudioChannels,
                     kMinSampleRate, kMaxSampleRate);
  }
  if (!is_placeholder(header->data.count)) info.frames = header->data.count / frame_bytes(info);
  return info;
}

PipeReader::PipeReader(Descriptor pipe, const std::optional<AudioInfo>& raw)
    : pipe_(std::move(pipe)), info_(raw ? *raw : read_piped_header(pipe_)) {}

void PipeReader::play(const ChannelSink& sink, Index most) {
  std::string bytes;
  const SoundFile decoder = open_bare_samples(bytes, SFM_READ, info_);
  const Index width = frame_bytes(info_);
  Index done = 0;
  for (bool ended = false; !ended;) {
    int arrived = 0;
    ::ioctl(pipe_.number(), FIONREAD, &arrived);
    const Index wanted = std::clamp<Index>(arrived / width, 1, most) * width;
    // Other chunks may follow the samples.
    bytes.resize(info_.frames == kUnknownLength ? wanted
                                                : std::min(wanted, info_.frames * width - done));
    const Index count = pipe_.read(bytes);
    ended = count < wanted;
    done += count;
    Samples samples(count / width * info_.channels);
    sf_read_float(decoder.get(), samples.data(), std::ssize(samples));
    if (!all_finite(samples))
      throw InputError("{} holds samples that are not finite", pipe_.name());
    sink(separated(samples, info_.channels));
  }
  if (done < width) throw InputError("{} has no samples", pipe_.name());
  if (done / width < info_.frames) {
    warn(fmt::format("{} ended after {} of the {} samples in its header", pipe_.name(),
                     done / width, info_.frames));
  } else if (done % width != 0) {
    warn(fmt::format("{} ended {} into a frame, which is dropped", pipe_.name(),
                     counted(done % width, "byte")));
  }
}

std::string wav_header(const AudioInfo& info, bool room) {
  constexpr Index kNoSize = 0xFFFF'FFFF;
  const bool wide = exceeds_32_bits(info);
  const bool sized = !wide && info.frames != kUnknownLength;
  const Index data = info.frames * frame_bytes(info);
  const bool extensible = needs_speaker_mask(info.speakers, info.channels);
  const Index format_bytes = extensible ? 40 : 16;
  const Index rest =
      (wide || room ? 56 : 20) + format_bytes + round_up(std::max<Index>(data, 0), 2);
  std::string header;
  const auto put = [&](const char* text, int bytes, std::initializer_list<Index> values) {
    header += text;
    for (const Index value : values) header.append(reinterpret_cast<const char*>(&value), bytes);
  };
  put(wide ? "RF64" : "RIFF", 4, {sized ? rest : kNoSize});
  header += "WAVE";
  if (wide || room) {
    put(wide ? "ds64" : "JUNK", 4, {28});
    put("", 8, {rest, data, info.frames});
    put("", 4, {0});
  }
  const Index tag = piped_samples(info.format)->tag;
  put("fmt ", 4, {format_bytes});
  put("", 2, {extensible ? WaveHeader::kExtensible : tag, info.channels});
  put("", 4, {info.rate, info.rate * frame_bytes(info)});
  put("", 2, {frame_bytes(info), 8 * sample_bytes(info.format)});
  if (extensible) {
    put("", 2, {22, 8 * sample_bytes(info.format)});
    // The tag starts a GUID.
    put("", 4, {info.speakers, tag, 0x0010'0000, 0xAA00'0080, 0x719B'3800});
  }
  put("data", 4, {sized ? data : kNoSize});
  return header;
}

Index pour_audio(const Descriptor& out, const AudioInfo& info, const AudioProducer& produce) {
  const bool wav = (info.format & SF_FORMAT_TYPEMASK) != SF_FORMAT_RAW;
  const Index start = ::lseek(out.number(), 0, SEEK_CUR);
  // In a file, the header can be put right at the end.
  const bool amend = wav && start >= 0 && (::fcntl(out.number(), F_GETFL) & O_APPEND) == 0;
  const bool room = amend && (info.frames == kUnknownLength || exceeds_32_bits(info));
  std::string bytes;
  SoundFile encoder = open_bare_samples(bytes, SFM_WRITE, info);
  if (wav) bytes = wav_header(info, room);
  AudioInfo written = info;
  written.frames = 0;
  const Index clipped =
      encode_audio(std::move(encoder), info, out.name(), [&](const ChannelSink& encode) {
        produce([&](const Channels& channels) {
          encode(channels);
          out.write(bytes);
          bytes.clear();
          written.frames += frames_in(channels);
        });
      });
  const bool sized = amend || (wav && info.frames == written.frames);
  if (sized && written.frames * frame_bytes(info) % 2 == 1) out.write({"\0", 1});
  if (amend) {
    ::lseek(out.number(), start, SEEK_SET);
    out.write(wav_header(written, room));
    ::lseek(out.number(), 0, SEEK_END);
  }
  return clipped;
}

std::string wav_bytes(Audio audio) {
  for (Samples& channel : audio.channels)
    std::ranges::replace_if(
        channel, [](float sample) { return std::isnan(sample); }, 0.0F);
  const AudioInfo info{frames_in(audio.channels), audio.rate, std::ssize(audio.channels),
                       SF_FORMAT_WAV | SF_FORMAT_PCM_16};
  std::string samples;
  encode_audio(open_bare_samples(samples, SFM_WRITE, info), info, "a WAV in memory",
               [&](const ChannelSink& sink) { sink(audio.channels); });
  return wav_header(info, false) + samples;
}

}  // namespace tutti::data
