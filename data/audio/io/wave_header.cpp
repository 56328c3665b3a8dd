#include "data/audio/io/wave_header.h"

#include <sndfile.h>

namespace tutti::data {
namespace {

std::optional<WaveHeader> container_of(const std::string& magic) {
  if (magic == "RIFF" || magic == "RIFX") {
    return WaveHeader{SF_FORMAT_WAV, {12, 4, 4, 2, magic == "RIFX"}};
  }
  if (magic == "RF64") return WaveHeader{SF_FORMAT_RF64, {12, 4, 4, 2, false}};
  if (magic == "riff") return WaveHeader{SF_FORMAT_W64, {40, 16, 8, 8, false, true}};
  return std::nullopt;
}

}  // namespace

std::optional<WaveHeader> parse_wave_header(const ByteReader& read) {
  std::optional<WaveHeader> header = container_of(read({0, 4}));
  if (!header) return std::nullopt;
  Chunks chunks(read, header->chunking);
  const std::optional<Range> format = chunks.find("fmt ");
  const std::optional<Range> data = chunks.find("data");
  if (!format || !data) return std::nullopt;
  header->data = *data;
  if (header->container == SF_FORMAT_RF64 && data->count == 0xFFFF'FFFF) {
    const std::optional<Range> sizes = chunks.body_at(header->chunking.first);
    if (sizes && sizes->count >= 16 && read({header->chunking.first, 4}) == "ds64") {
      header->data.count = chunks.number(sizes->first + 8, 8);
    }
  }

  const auto field = [&](Index at, Index bytes) {
    return at + bytes <= format->count ? chunks.number(format->first + at, bytes) : 0;
  };
  const bool extensible = field(0, 2) == WaveHeader::kExtensible && format->count >= 28;
  // In a big-endian file, SoX has the coding in the other half of its field.
  const bool shifted = header->chunking.big_endian && extensible && field(24, 2) != 0;
  header->coding = extensible ? field(24, shifted ? 2 : 4) : field(0, 2);
  header->channels = field(2, 2);
  header->rate = field(4, 4);
  if (extensible) {
    header->speakers = static_cast<Speakers>(field(20, 4));
    header->speakers_place = format->first + 20;
  }
  // A sample may have more room than its bits need. libsndfile looks into those of 24 in 32.
  const Index bits = field(14, 2);
  const Index room = header->channels > 0 ? field(12, 2) / header->channels : 0;
  const bool roomy = room > ceil_div(bits, 8) && field(8, 4) == header->rate * field(12, 2);
  header->width = roomy ? room : ceil_div(bits, 8);
  header->unusual = (roomy && (bits != 24 || room != 4)) || shifted || chunks.irregular() ||
                    (header->coding == WaveHeader::kIntegers && header->width > 4);
  return header;
}

}  // namespace tutti::data
