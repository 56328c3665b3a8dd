#include "support/audio_bytes.h"

#include <algorithm>
#include <bit>

namespace tutti::test {
namespace {

using std::string_literals::operator""s;  // NOLINT(misc-unused-using-decls)

std::string in_order(Index value, Index bytes, bool big_endian) {
  std::string text = little_endian(value, bytes);
  if (big_endian) std::ranges::reverse(text);
  return text;
}

std::string sample_bytes(const WaveParts& parts, const Samples& samples) {
  std::string bytes;
  for (const float sample : samples) {
    Index value = parts.width == 1 ? 128 : 0;
    if (!parts.floats)
      value += static_cast<Index>(sample * 128) * (Index{1} << (8 * parts.width - 8));
    if (parts.floats) {
      value = parts.width == 4 ? std::bit_cast<std::int32_t>(sample)
                               : std::bit_cast<Index>(double{sample});
    }
    bytes += in_order(value, parts.width, parts.big_endian);
  }
  return bytes;
}

}  // namespace

std::string little_endian(Index value, Index bytes) {
  std::string text(bytes, '\0');
  for (Index i = 0; i < bytes; ++i) text[i] = static_cast<char>(value >> (8 * i));
  return text;
}

std::string wave_bytes(const WaveParts& parts, const Samples& interleaved) {
  const auto number = [&](Index value, Index bytes) {
    return in_order(value, bytes, parts.big_endian);
  };
  const Index coding = parts.floats ? 3 : 1;
  const Index frame = parts.width * parts.channels;
  const Index bits = parts.bits.value_or(8 * parts.width);
  std::string format = number(parts.extensible ? 0xFFFE : coding, 2) + number(parts.channels, 2) +
                       number(8000, 4) + number(8000 * frame, 4) + number(frame, 2) +
                       number(parts.extensible ? 8 * parts.width : bits, 2);
  if (parts.extensible) {
    format += number(22, 2) + number(bits, 2) + number(0, 4) + number(coding, 4) + number(0, 2) +
              number(16, 2) + "\x80\0\0\xAA\0\x38\x9B\x71"s;
  }
  const std::string samples = sample_bytes(parts, interleaved);
  const Index size = parts.declared.value_or(std::ssize(samples));
  const std::string body = "fmt " + number(std::ssize(format), 4) + format + parts.chunks + "data" +
                           number(parts.rf64 ? -1 : size, 4) + samples + parts.tail;
  if (parts.rf64) {
    return "RF64" + number(-1, 4) + "WAVEds64" + number(28, 4) +
           number(parts.declared.value_or(std::ssize(body) + 40), 8) + number(size, 8) +
           number(size / frame, 8) + number(0, 4) + body;
  }
  return (parts.big_endian ? "RIFX" : "RIFF") +
         number(parts.declared.value_or(std::ssize(body) + 4), 4) + "WAVE" + body;
}

std::string piped_caf_bytes(const Samples& samples) {
  const auto number = [](Index value, Index bytes) { return in_order(value, bytes, true); };
  return "caff\0\1\0\0desc"s + number(32, 8) + number(std::bit_cast<Index>(8000.0), 8) + "lpcm" +
         number(0, 4) + number(2, 4) + number(1, 4) + number(1, 4) + number(16, 4) + "data" +
         number(-1, 8) + number(0, 4) + sample_bytes({.big_endian = true}, samples);
}

}  // namespace tutti::test
