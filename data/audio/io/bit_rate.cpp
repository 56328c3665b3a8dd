#include "data/audio/io/bit_rate.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>

#include "data/audio/io/audio_decoder.h"
#include "data/audio/io/ffmpeg.h"
#include "data/audio/io/ogg_pages.h"

namespace tutti::data {
namespace {

/// What the encoder aimed at; 0 if it does not say, and for Opus.
Index nominal_vorbis_bits(const InputFile& file) {
  const std::string header = read_ogg_headers(file).packets.front();
  if (!header.starts_with("\1vorbis") || header.size() < 24) return 0;
  return std::max(static_cast<std::int32_t>(unsigned_in(header.substr(20, 4), false)), 0);
}

void set_compression(SNDFILE* file, double level) {
  level = std::clamp(level, 0.0, 1.0);
  sf_command(file, SFC_SET_COMPRESSION_LEVEL, &level, sizeof(level));
}

/// libsndfile takes only a quality, so this asks the encoder what each would aim at.
double vorbis_compression(const AudioInfo& info, Index bits) {
  const Descriptor memory(::memfd_create("tutti", MFD_CLOEXEC), "a temporary file");
  const Path path = "/dev/fd/" + std::to_string(memory.number());
  double enough = 0;
  double too_much = 1;
  for (int i = 0; i < 7; ++i) {
    const double level = (enough + too_much) / 2;
    SF_INFO sound{.samplerate = static_cast<int>(info.rate),
                  .channels = static_cast<int>(info.channels),
                  .format = info.format};
    set_compression(open_sound_file(path, SFM_WRITE, sound, memory.name()).get(), level);
    (nominal_vorbis_bits(InputFile(path)) >= bits ? enough : too_much) = level;
  }
  return enough;
}

}  // namespace

std::optional<BitRate> bit_rate_of(const Path& path, const AudioInfo& info) {
  const InputFile file(path);
  const auto average = [&](Index bytes) { return BitRate{8 * bytes * info.rate / info.frames}; };
  if (starts_as_mpeg(file)) return mpeg_bit_rate(path);
  if (file.read({0, 4}) == "OggS") {
    const Index nominal = nominal_vorbis_bits(file);
    return nominal > 0 ? BitRate{nominal} : average(file.size() - read_ogg_headers(file).bytes);
  }
  if (media_container_in(file) == nullptr) return std::nullopt;
  // Speech codecs are left out too: no other would do with their few bits.
  constexpr std::array kConstant{"ac3", "eac3", "mp2", "wmav2"};
  constexpr std::array kVarying{"aac", "mp3", "opus", "vorbis"};
  const MediaFacts facts = probe_media(file);
  const bool constant = std::ranges::count(kConstant, facts.codec) > 0;
  if (!constant && std::ranges::count(kVarying, facts.codec) == 0) return std::nullopt;
  if (constant && facts.stated_bits > 0) return BitRate{facts.stated_bits, true};
  return average(media_sound_bytes(file));
}

// libsndfile spreads each codec's rates evenly over its levels of compression.
void set_bit_rate(SNDFILE* file, const AudioInfo& info, BitRate rate) {
  const double kbits = static_cast<double>(rate.bits) / 1000;
  const int coding = info.format & SF_FORMAT_SUBMASK;
  if (coding == SF_FORMAT_VORBIS) set_compression(file, vorbis_compression(info, rate.bits));
  if (coding == SF_FORMAT_OPUS)
    set_compression(file, (256 - kbits / static_cast<double>(info.channels)) / 250);
  if (coding != SF_FORMAT_MPEG_LAYER_III) return;
  const double most = info.rate >= 32000 ? 320 : (info.rate >= 16000 ? 160 : 64);
  const double least = info.rate >= 32000 ? 32 : 8;
  int mode = rate.constant ? SF_BITRATE_MODE_CONSTANT : SF_BITRATE_MODE_AVERAGE;
  sf_command(file, SFC_SET_BITRATE_MODE, &mode, sizeof(mode));
  // It rounds down.
  set_compression(file, (most - std::max(kbits, least) - 0.5) / (most - least));
}

}  // namespace tutti::data
