#include "data/audio/io/text_tags.h"

#include <array>

#include "core/error.h"

namespace tutti::data {
namespace {

constexpr auto kTextTags = std::to_array<std::pair<const char*, int>>({
    {"title", SF_STR_TITLE},
    {"artist", SF_STR_ARTIST},
    {"album", SF_STR_ALBUM},
    {"date", SF_STR_DATE},
    {"track", SF_STR_TRACKNUMBER},
    {"genre", SF_STR_GENRE},
    {"comment", SF_STR_COMMENT},
    {"copyright", SF_STR_COPYRIGHT},
});

}  // namespace

TextTags read_text_tags(const Path& path) {
  if (const InputFile file(path); media_container_in(file) != nullptr)
    return probe_media(file).tags;
  TextTags tags;
  try {
    SF_INFO info{};
    const SoundFile file = open_sound_file(path, SFM_READ, info, path);
    for (const auto& [key, code] : kTextTags) {
      if (const char* text = sf_get_string(file.get(), code)) tags[key] = text;
    }
  } catch (const InputError&) {
    return {};  // tutti reads the samples of some files that libsndfile does not open
  }
  return tags;
}

void set_text_tags(SNDFILE* file, const TextTags& tags) {
  for (const auto& [key, code] : kTextTags) {
    if (const auto tag = tags.find(key); tag != tags.end() && !tag->second.empty())
      sf_set_string(file, code, tag->second.c_str());
  }
}

}  // namespace tutti::data
