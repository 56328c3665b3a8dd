#include "data/audio/io/ogg_pages.h"

#include <fcntl.h>
#include <ogg/ogg.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "core/descriptor.h"
#include "core/error.h"
#include "core/heartbeat.h"

namespace tutti::data {
namespace {

/// Until `visit` returns false.
void for_each_page(const InputFile& file, const std::function<bool(ogg_page&)>& visit) {
  constexpr Index kPiece = Index{1} << 16;
  ogg_sync_state pages{};
  ogg_sync_init(&pages);
  const std::unique_ptr<ogg_sync_state, decltype(&ogg_sync_clear)> cleanup(&pages, ogg_sync_clear);
  for (Index first = 0; first < file.size(); first += kPiece, beat()) {
    const std::string piece = file.read({first, kPiece});
    char* buffer = ogg_sync_buffer(&pages, std::ssize(piece));
    if (buffer == nullptr) throw std::bad_alloc();
    std::ranges::copy(piece, buffer);
    ogg_sync_wrote(&pages, std::ssize(piece));
    ogg_page page{};
    for (int status = 0; (status = ogg_sync_pageout(&pages, &page)) != 0;) {
      if (status > 0 && !visit(page)) return;
    }
  }
}

struct OggStream : ogg_stream_state {
  explicit OggStream(int serial) : ogg_stream_state{} { ogg_stream_init(this, serial); }
  ~OggStream() { ogg_stream_clear(this); }
  OggStream(const OggStream&) = delete;
  OggStream& operator=(const OggStream&) = delete;
};

std::string_view text_at(const unsigned char* bytes, Index count) {
  return {reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(count)};
}

}  // namespace

void check_ogg_pages(const InputFile& file) {
  const auto refuse = [&](std::string_view cause) {
    throw InputError("{} {}", file.path().string(), cause);
  };
  Index number = 0;
  Index page_bytes = 0;
  bool ended = false;
  for_each_page(file, [&](ogg_page& page) {
    if (number > 0 && ogg_page_bos(&page) != 0)
      refuse("holds several Ogg streams; split it or convert it");
    if (ogg_page_pageno(&page) != number++) refuse("is damaged: an Ogg page is missing");
    page_bytes += page.header_len + page.body_len;
    ended = ogg_page_eos(&page) != 0;
    return true;
  });
  // Recorders in browsers and phones do not mark their last page.
  if (!ended && page_bytes < file.size()) refuse("is damaged or cut short in its last Ogg page");
}

OggHeaders read_ogg_headers(const InputFile& file) {
  OggHeaders headers;
  std::vector<std::string>& packets = headers.packets;
  const auto complete = [&] {
    return packets.size() == 3 || (packets.size() == 2 && packets[0].starts_with("Opus"));
  };
  std::optional<OggStream> stream;
  for_each_page(file, [&](ogg_page& page) {
    if (!stream) stream.emplace(headers.serial = ogg_page_serialno(&page));
    ogg_stream_pagein(&*stream, &page);
    headers.bytes += page.header_len + page.body_len;
    for (ogg_packet packet{}; !complete() && ogg_stream_packetout(&*stream, &packet) > 0;)
      packets.emplace_back(text_at(packet.packet, packet.bytes));
    return !complete();
  });
  if (!complete()) throw InputError("{} is damaged: it lacks an Ogg header", file.path().string());
  return headers;
}

std::string pages_of(const OggHeaders& headers) {
  OggStream stream(headers.serial);
  std::string pages;
  for (std::string bytes : headers.packets) {
    ogg_packet packet{.packet = reinterpret_cast<unsigned char*>(bytes.data()),
                      .bytes = std::ssize(bytes)};
    ogg_stream_packetin(&stream, &packet);
  }
  for (ogg_page page{}; ogg_stream_flush(&stream, &page) != 0;)
    pages.append(text_at(page.header, page.header_len)).append(text_at(page.body, page.body_len));
  return pages;
}

void renumber_ogg_pages(const Path& path) {
  constexpr Index kNumberPlace = 18;
  const Descriptor out(::open(path.c_str(), O_WRONLY | O_CLOEXEC), path);
  std::uint32_t number = 0;
  for_each_page(InputFile(path), [&](ogg_page& page) {
    std::memcpy(page.header + kNumberPlace, &number, sizeof(number));
    ++number;
    ogg_page_checksum_set(&page);
    out.write(text_at(page.header, page.header_len));
    ::lseek(out.number(), page.body_len, SEEK_CUR);
    return true;
  });
}

}  // namespace tutti::data
