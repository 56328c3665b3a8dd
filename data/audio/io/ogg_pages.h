// The pages of an Ogg file, on libogg.
#pragma once

#include <vector>

#include "core/input_file.h"

namespace tutti::data {

/// Throws an InputError unless the file is one stream of whole pages. libsndfile reads what it can,
/// and says nothing of the rest.
void check_ogg_pages(const InputFile& file);

/// What comes before the sound in Vorbis or Opus. The second packet has the tags.
struct OggHeaders {
  std::vector<std::string> packets;
  int serial = 0;
  /// Of the pages that hold them.
  Index bytes = 0;
};

OggHeaders read_ogg_headers(const InputFile& file);
std::string pages_of(const OggHeaders& headers);
/// Counts them up from 0 again, in place.
void renumber_ogg_pages(const Path& path);

}  // namespace tutti::data
