// libsndfile reads what it can of an Ogg file, and says nothing of the rest.
#include <ogg/ogg.h>

#include <algorithm>

#include "core/error.h"
#include "core/heartbeat.h"
#include "data/audio/io/audio_decoder.h"

namespace tutti::data {

void check_ogg_pages(const InputFile& file) {
  constexpr Index kPiece = Index{1} << 16;
  const auto refuse = [&](std::string_view cause) {
    throw InputError("{} {}", file.path().string(), cause);
  };
  ogg_sync_state pages{};
  ogg_sync_init(&pages);
  const std::unique_ptr<ogg_sync_state, decltype(&ogg_sync_clear)> cleanup(&pages, ogg_sync_clear);
  Index number = 0;
  Index page_bytes = 0;
  bool ended = false;
  for (Index first = 0; first < file.size(); first += kPiece, beat()) {
    const std::string piece = file.read({first, kPiece});
    char* buffer = ogg_sync_buffer(&pages, std::ssize(piece));
    if (buffer == nullptr) throw std::bad_alloc();
    std::ranges::copy(piece, buffer);
    ogg_sync_wrote(&pages, std::ssize(piece));
    ogg_page page{};
    for (int status = 0; (status = ogg_sync_pageout(&pages, &page)) != 0;) {
      if (status < 0) continue;
      if (number > 0 && ogg_page_bos(&page) != 0) {
        refuse("holds several Ogg streams; split it or convert it");
      }
      if (ogg_page_pageno(&page) != number++) refuse("is damaged: an Ogg page is missing");
      page_bytes += page.header_len + page.body_len;
      ended = ogg_page_eos(&page) != 0;
    }
  }
  // Recorders in browsers and phones do not mark their last page.
  if (!ended && page_bytes < file.size()) refuse("is damaged or cut short in its last Ogg page");
}

}  // namespace tutti::data
