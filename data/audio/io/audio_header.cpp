#include "data/audio/io/audio_header.h"

#include <sndfile.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "core/error.h"

namespace tutti::data {
namespace {

/// Fewer bytes after the samples count as padding.
constexpr Index kMaxStrayBytes = 4096;
constexpr Index kMaxZeroBytes = Index{1} << 17;

/// Whether `place` is followed by nothing, another chunk or a tag, rather than by samples.
bool ends_cleanly(const InputFile& file, const Chunks& chunks, Range place) {
  if (place.end() > file.size()) return false;
  const auto clean = [&](Index at) {
    const std::string next = file.read({at, 4});
    const std::optional<Range> chunk = chunks.body_at(at);
    return next.empty() || next.starts_with("ID3") || next.starts_with("TAG") || next == "APET" ||
           next == "LIST" || (chunk && chunk->end() <= file.size() && next != file.read({0, 4}));
  };
  return clean(place.end()) || clean(place.end() + place.count % 2);
}

void check_present(const InputFile& file, Range samples) {
  if (samples.end() <= file.size() || is_placeholder(samples.count)) return;
  throw InputError("{} is cut short: its header declares {} bytes of samples, but it holds {}",
                   file.path().string(), samples.count,
                   std::max<Index>(file.size() - samples.first, 0));
}

/// Where the samples really lie. Returns whether the header had left that open.
bool settle_length(const InputFile& file, const Chunks& chunks, Range& samples) {
  // On a pipe, libsndfile writes its header again wherever it would have gone back to it.
  const std::string magic = file.read({0, 4});
  if (const Index header = samples.first; samples.count == 0 && file.read({header, 4}) == magic) {
    const bool trailer = file.size() >= 3 * header && file.read({file.size() - header, 4}) == magic;
    samples = {2 * header, std::max<Index>(file.size() - (trailer ? 3 : 2) * header, 0)};
    return true;
  }
  check_present(file, samples);
  if (ends_cleanly(file, chunks, samples)) return false;
  if (is_placeholder(samples.count)) {
    samples.count = std::max<Index>(file.size() - samples.first, 0);
    return true;
  }
  const Index stray = file.size() - samples.end();
  if (stray < kMaxStrayBytes) return false;
  if (stray <= kMaxZeroBytes && file.read({samples.end(), stray}) == std::string(stray, '\0')) {
    return false;
  }
  throw InputError(
      "{} goes on for {} bytes after the {} bytes of samples that its header declares; if they are "
      "sound, mend it with `sox --ignore-length`",
      file.path().string(), stray, samples.count);
}

std::optional<PlainSamples> examine_wave(const InputFile& file, WaveHeader wave) {
  const bool piped = settle_length(file, Chunks(reader_of(file), wave.chunking), wave.data);
  const bool floats = wave.coding == WaveHeader::kFloats;
  const bool plain = (floats || wave.coding == WaveHeader::kIntegers) && wave.channels > 0;
  if (!plain || (!piped && !wave.unusual)) return std::nullopt;
  return PlainSamples{wave.data,     wave.rate, wave.channels,
                      wave.width,    floats,    wave.chunking.big_endian,
                      wave.container};
}

std::optional<PlainSamples> examine_caf(const InputFile& file) {
  Chunks chunks(reader_of(file), {8, 4, 8, 1, true});
  const std::optional<Range> format = chunks.find("desc");
  const std::optional<Range> data = chunks.find("data");
  if (!format || !data) return std::nullopt;
  // The samples follow a count of edits.
  Range samples{data->first + 4, std::max<Index>(data->count - 4, 0)};
  if (!settle_length(file, chunks, samples) || file.read({format->first + 8, 4}) != "lpcm") {
    return std::nullopt;
  }
  const auto rate = std::bit_cast<double>(unsigned_in(file.read({format->first, 8}), true));
  const Index flags = chunks.number(format->first + 12, 4);
  return PlainSamples{.place = samples,
                      .rate = rate > 0 && rate < 1e9 ? std::llround(rate) : 0,
                      .channels = chunks.number(format->first + 24, 4),
                      .width = ceil_div(chunks.number(format->first + 28, 4), 8),
                      .floats = (flags & 1) != 0,
                      .big_endian = (flags & 2) == 0,
                      .container = SF_FORMAT_CAF};
}

/// For a container whose open lengths libsndfile settles itself.
void check_length(const InputFile& file, Range samples) {
  settle_length(file, Chunks(reader_of(file), kAiff), samples);
}

void examine_sphere(const InputFile& file) {
  constexpr Index kHeaderBytes = 1024;
  const std::string text = file.read({0, kHeaderBytes});
  if (text.find("shorten") != std::string::npos) {
    throw InputError("{} is compressed with Shorten; convert it with sph2pipe",
                     file.path().string());
  }
  const auto field = [&](std::string_view key) {
    std::uint32_t value = 0;
    if (const std::size_t at = text.find(key); at != std::string::npos) {
      std::from_chars(&text[at + key.size()], text.data() + text.size(), value);
    }
    return Index{value};
  };
  const Index frame_bytes = std::min<Index>(field("sample_n_bytes -i "), 8) *
                            std::min<Index>(field("channel_count -i "), 1024);
  check_length(file, {kHeaderBytes, field("sample_count -i ") * frame_bytes});
}

}  // namespace

ByteReader reader_of(const InputFile& file) {
  return [&file](Range bytes) { return file.read(bytes); };
}

std::optional<PlainSamples> examine_header(const InputFile& file) {
  if (const auto wave = parse_wave_header(reader_of(file))) return examine_wave(file, *wave);
  const std::string magic = file.read({0, 4});
  if (magic == "caff") return examine_caf(file);
  if (magic == "FORM") {
    if (const auto sound = Chunks(reader_of(file), kAiff).find("SSND")) {
      check_length(file, *sound);
    }
  } else if (magic == ".snd") {
    const auto field = [&](Index at) {
      return static_cast<Index>(unsigned_in(file.read({at, 4}), true));
    };
    check_length(file, {field(4), field(8)});
  } else if (magic == "NIST") {
    examine_sphere(file);
  }
  return std::nullopt;
}

Index id3_tag_bytes(const InputFile& file) {
  constexpr Index kHeaderBytes = 10;
  const std::string header = file.read({0, kHeaderBytes});
  if (!header.starts_with("ID3") || std::ssize(header) < kHeaderBytes) return 0;
  Index body = 0;
  for (const char byte : header.substr(6)) body = body * 128 + (byte & 127);
  const bool has_footer = (header[5] & 16) != 0;
  return body + (has_footer ? 2 : 1) * kHeaderBytes;
}

}  // namespace tutti::data
