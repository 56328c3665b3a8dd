#include "data/audio_pipe.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/error.h"
#include "core/floats.h"
#include "core/terminal.h"
#include "data/audio_encoder.h"

namespace tutti {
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
  SF_INFO sound{.samplerate = static_cast<int>(info.rate),
                .channels = static_cast<int>(info.channels),
                .format = SF_FORMAT_RAW | SF_ENDIAN_LITTLE | (info.format & SF_FORMAT_SUBMASK)};
  SoundFile file(sf_open_virtual(&calls, mode, &sound, &bytes), sf_close);
  if (!file) throw Error("cannot convert bare samples: {}", sf_strerror(nullptr));
  return file;
}

Index frame_bytes(const AudioInfo& info) { return info.channels * sample_bytes(info.format); }

Index little_endian(const std::string& bytes, std::size_t offset, std::size_t width) {
  Index value = 0;
  if (offset + width <= bytes.size()) std::memcpy(&value, &bytes[offset], width);
  return value;
}

/// From the body of a "fmt " chunk. The format is 0 for samples that a pipe cannot carry.
AudioInfo wav_layout(const std::string& body) {
  constexpr Index kExtensible = 0xFFFE;
  const Index tag = little_endian(body, little_endian(body, 0, 2) == kExtensible ? 24 : 0, 2);
  AudioInfo info{kUnknownLength, little_endian(body, 4, 4), little_endian(body, 2, 2)};
  for (const WavSamples& samples : kPipedSamples) {
    const Index bytes = info.channels * sample_bytes(samples.format);
    if (samples.tag == tag && bytes == little_endian(body, 12, 2)) {
      info.format = SF_FORMAT_WAV | samples.format;
    }
  }
  return info;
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
PipeReader::PipeReader(Descriptor pipe, const std::optional<AudioInfo>& raw)
    : pipe_(std::move(pipe)), info_(raw.value_or(AudioInfo())) {
  if (raw) return;
  constexpr Index kLargestChunk = Index{1} << 24;
  const auto refusal = [&](const char* reason) {
    return InputError("{} {}; send a WAV of PCM or floats, or bare samples with --raw",
                      pipe_.name(), reason);
  };
  const auto take = [&](Index count) {
    if (count > kLargestChunk) throw refusal("has a damaged header");
    std::string bytes(count, '\0');
    if (pipe_.read(bytes) < count) throw refusal("ended before its first sample");
    return bytes;
  };
  const std::string start = take(12);
  if (!(start.starts_with("RIFF") || start.starts_with("RF64")) || !start.ends_with("WAVE")) {
    throw refusal("does not start as a WAV does");
  }
  Index wide_size = 0;
  std::string chunk = take(8);
  for (; !chunk.starts_with("data"); chunk = take(8)) {
    const std::string body = take(round_up(little_endian(chunk, 4, 4), 2));
    if (chunk.starts_with("fmt ")) info_ = wav_layout(body);
    // Without its top byte, so that no sum can overflow.
    if (chunk.starts_with("ds64")) wide_size = little_endian(body, 8, 7);
  }
  if (info_.format == 0) throw refusal("has samples of another kind");
  if (info_.rate < kMinSampleRate || info_.rate > kMaxSampleRate || info_.channels < 1 ||
      info_.channels > kMaxAudioChannels) {
    throw InputError("{} has {} at {} Hz; tutti takes 1 to {}, at {} to {} Hz", pipe_.name(),
                     counted(info_.channels, "channel"), info_.rate, kMaxAudioChannels,
                     kMinSampleRate, kMaxSampleRate);
  }
  // A writer that cannot know the length gives 0, or about the most that 31 or 32 bits hold.
  const Index size = little_endian(chunk, 4, 4);
  const Index announced =
      size % 0x8000'0000 < 0x7FF0'0000 && size != 0x8000'0000 ? size : wide_size;
  if (announced > 0) info_.frames = announced / frame_bytes(info_);
}

void PipeReader::play(const ChannelSink& sink, Index most) const {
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
  const Index rest = (wide || room ? 72 : 36) + round_up(std::max<Index>(data, 0), 2);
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
  put("fmt ", 4, {16});
  put("", 2, {piped_samples(info.format)->tag, info.channels});
  put("", 4, {info.rate, info.rate * frame_bytes(info)});
  put("", 2, {frame_bytes(info), 8 * sample_bytes(info.format)});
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
      encode_audio(std::move(encoder), info.format, out.name(), [&](const ChannelSink& encode) {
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

}  // namespace tutti
