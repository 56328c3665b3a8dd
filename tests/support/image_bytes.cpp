#include "support/image_bytes.h"

#include <zlib.h>

namespace tutti::test {

std::string as_bytes(const std::vector<int>& values) { return {values.begin(), values.end()}; }

std::string big_endian(Index value) {
  std::string bytes;
  for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(value >> shift);
  return bytes;
}

std::string png_chunk(const std::string& type, const std::string& content) {
  const std::string body = type + content;
  const auto check = crc32(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
  return big_endian(std::ssize(content)) + body + big_endian(static_cast<Index>(check));
}

std::string png_bytes(const PngParts& parts) {
  std::string rows;
  for (const std::vector<int>& row : parts.rows) rows += '\0' + as_bytes(row);
  uLongf size = compressBound(rows.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size,
           reinterpret_cast<const Bytef*>(rows.data()), rows.size());
  const std::string header = big_endian(parts.width) + big_endian(std::ssize(parts.rows)) +
                             as_bytes({parts.bits, parts.colours, 0, 0, 0});
  return "\x89PNG\r\n\x1A\n" + png_chunk("IHDR", header) + parts.chunks +
         png_chunk("IDAT", packed.substr(0, size)) + png_chunk("IEND", "");
}

std::string exif_bytes(int orientation) {
  return as_bytes({'M', 'M', 0, 42}) + big_endian(8) + as_bytes({0, 1, 1, 0x12, 0, 3}) +
         big_endian(1) + as_bytes({0, orientation, 0, 0}) + big_endian(0);
}

std::string idx_bytes(const std::vector<Index>& shape, const std::vector<int>& values) {
  std::string bytes = as_bytes({0, 0, 8, static_cast<int>(shape.size())});
  for (const Index extent : shape) bytes += big_endian(extent);
  return bytes + as_bytes(values);
}

}  // namespace tutti::test
