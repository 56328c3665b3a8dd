#include "data/audio_header.h"

#include <sndfile.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "core/error.h"

namespace tutti {
namespace {

constexpr int kMaxChunks = 4096;
/// Fewer bytes after the samples count as padding.
constexpr Index kMaxStrayBytes = 4096;
constexpr Index kMaxZeroBytes = Index{1} << 17;
/// Stands for any larger size, so that sums cannot overflow.
constexpr Index kHuge = Index{1} << 60;

/// How a container cuts itself into chunks.
struct Chunking {
  Index first;
  Index name_bytes;
  Index size_bytes;
  Index alignment;
  bool big_endian;
  bool size_counts_header = false;
};

constexpr Chunking kAiff{12, 4, 4, 2, true};

class Chunks {
 public:
  Chunks(const InputFile& file, Chunking chunking) : file_(file), chunking_(chunking) {}

  /// The body of the first chunk of that name, as its header declares it.
  std::optional<Range> find(std::string_view name) {
    Index at = chunking_.first;
    for (int count = 0; count < kMaxChunks && at + header_bytes() <= file_.size(); ++count) {
      const Range body = body_at(at);
      if (file_.read({at, 4}) == name) return body;
      at = body.first + round_up(body.count, chunking_.alignment);
      // Some programs leave out the byte that should follow a chunk of odd size.
      if (chunking_.alignment == 2 && at != body.end() && !starts_at(at) &&
          is_name(file_.read({body.end(), 4}))) {
        at = body.end();
        irregular_ = true;
      }
    }
    return std::nullopt;
  }

  /// Whether `place` is followed by nothing, another chunk or a tag, rather than by samples.
  bool ends_cleanly(Range place) const {
    if (place.end() > file_.size()) return false;
    const auto clean = [&](Index at) {
      const std::string next = file_.read({at, 4});
      return next.empty() || next.starts_with("ID3") || next.starts_with("TAG") || next == "APET" ||
             next == "LIST" || (starts_at(at) && next != file_.read({0, 4}));
    };
    return clean(place.end()) || clean(place.end() + place.count % 2);
  }

  Index number(Index at, Index bytes) const {
    const std::uint64_t value = unsigned_in(file_.read({at, bytes}), chunking_.big_endian);
    return static_cast<Index>(std::min<std::uint64_t>(value, kHuge));
  }

  bool irregular() const { return irregular_; }

 private:
  static bool is_name(std::string_view text) {
    return std::ranges::count_if(text, [](char c) { return c >= ' ' && c <= '~'; }) == 4;
  }

  Index header_bytes() const { return chunking_.name_bytes + chunking_.size_bytes; }

  Range body_at(Index at) const {
    const Index size = number(at + chunking_.name_bytes, chunking_.size_bytes);
    return {at + header_bytes(),
            std::max<Index>(size - (chunking_.size_counts_header ? header_bytes() : 0), 0)};
  }

  bool starts_at(Index at) const {
    return is_name(file_.read({at, 4})) && body_at(at).end() <= file_.size();
  }

  const InputFile& file_;
  Chunking chunking_;
  bool irregular_ = false;
};

/// What programs write when they cannot go back to fill in the size: nothing, all ones, or nearly
/// 2 GiB. SoX has values of its own for WAV and AIFF.
bool is_placeholder(Index size) {
  return size == 0 || (size >= 0x7EFF'0000 && size <= 0x7F00'0100) ||
         (size >= 0x7FFF'0000 && size <= 0x8000'0000) ||
         (size >= 0xFFFF'0000 && size <= 0xFFFF'FFFF) || size >= kHuge / 2;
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
  if (chunks.ends_cleanly(samples)) return false;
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

std::optional<PlainSamples> examine_wave(const InputFile& file, Chunking chunking, int container) {
  Chunks chunks(file, chunking);
  const std::optional<Range> format = chunks.find("fmt ");
  std::optional<Range> data = chunks.find("data");
  if (!format || !data) return std::nullopt;
  if (container == SF_FORMAT_RF64 && data->count == 0xFFFF'FFFF) {
    if (const auto sizes = chunks.find("ds64")) data->count = chunks.number(sizes->first + 8, 8);
  }
  const bool piped = settle_length(file, chunks, *data);

  const auto field = [&](Index at, Index bytes) {
    return chunks.number(format->first + at, bytes);
  };
  constexpr Index kIntegers = 1;
  constexpr Index kFloats = 3;
  constexpr Index kExtensible = 0xFFFE;
  // In a big-endian file, SoX has the coding in the other half of its field.
  const bool shifted = chunking.big_endian && field(0, 2) == kExtensible && field(24, 2) != 0;
  const Index coding = field(0, 2) == kExtensible ? field(24, shifted ? 2 : 4) : field(0, 2);
  const Index channels = field(2, 2);
  const Index bits = field(14, 2);
  if ((coding != kIntegers && coding != kFloats) || channels == 0) return std::nullopt;
  // A sample may have more room than its bits need. libsndfile looks into those of 24 in 32.
  const Index room = field(12, 2) / channels;
  const bool roomy = room > ceil_div(bits, 8) && field(8, 4) == field(4, 4) * field(12, 2) &&
                     !(bits == 24 && room == 4);
  const Index width = roomy ? room : ceil_div(bits, 8);
  if (!piped && !roomy && !shifted && !chunks.irregular() && (coding == kFloats || width <= 4)) {
    return std::nullopt;
  }
  return PlainSamples{
      *data, field(4, 4), channels, width, coding == kFloats, chunking.big_endian, container};
}

std::optional<PlainSamples> examine_caf(const InputFile& file) {
  Chunks chunks(file, {8, 4, 8, 1, true});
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
  settle_length(file, Chunks(file, kAiff), samples);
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

std::uint64_t unsigned_in(std::string_view bytes, bool big_endian) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    value = value << 8U | static_cast<unsigned char>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  }
  return value;
}

std::optional<PlainSamples> examine_header(const InputFile& file) {
  const std::string magic = file.read({0, 4});
  if (magic == "RIFF" || magic == "RIFX") {
    return examine_wave(file, {12, 4, 4, 2, magic == "RIFX"}, SF_FORMAT_WAV);
  }
  if (magic == "RF64") return examine_wave(file, {12, 4, 4, 2, false}, SF_FORMAT_RF64);
  if (magic == "riff") return examine_wave(file, {40, 16, 8, 8, false, true}, SF_FORMAT_W64);
  if (magic == "caff") return examine_caf(file);
  if (magic == "FORM") {
    if (const auto sound = Chunks(file, kAiff).find("SSND")) {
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

}  // namespace tutti
