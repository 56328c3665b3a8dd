#include "data/audio/io/metadata.h"

#include <fcntl.h>
#include <sndfile.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/descriptor.h"
#include "core/error.h"
#include "core/heartbeat.h"
#include "data/audio/io/audio_decoder.h"
#include "data/audio/io/ogg_pages.h"

namespace tutti::data {
namespace {

/// Puts `bytes` in the place of `old`, and moves the rest of the file.
void splice(const Path& path, Range old, std::string_view bytes) {
  constexpr Index kPiece = Index{1} << 20;
  const InputFile file(path);
  const Descriptor out(::open(path.c_str(), O_WRONLY | O_CLOEXEC), path);
  const auto write_at = [&](Index place, std::string_view piece) {
    ::lseek(out.number(), place, SEEK_SET);
    out.write(piece);
  };
  const Index shift = std::ssize(bytes) - old.count;
  const Index pieces = shift == 0 ? 0 : ceil_div(file.size() - old.end(), kPiece);
  for (Index i = 0; i < pieces; ++i, beat()) {
    const Index first = old.end() + (shift > 0 ? pieces - 1 - i : i) * kPiece;
    write_at(first + shift, file.read({first, kPiece}));
  }
  write_at(old.first, bytes);
  resize_file(path, file.size() + shift);
}

std::string unsigned_bytes(Index value, Index count, bool big_endian) {
  std::string bytes(reinterpret_cast<const char*>(&value), count);
  if (big_endian) std::ranges::reverse(bytes);
  return bytes;
}

void copy_chunks(const InputFile& original, const Path& written, bool aiff) {
  // These describe the old samples, or are filling.
  constexpr std::array kLeftOut{"fmt ", "data", "fact", "ds64", "PEAK", "levl", "MD5 ", "JUNK",
                                "junk", "PAD ", "FLLR", "COMM", "SSND", "FVER", "CHAN"};
  const Chunking chunking{12, 4, 4, 2, aiff};
  const char* samples = aiff ? "SSND" : "data";
  const auto wave = parse_wave_header(reader_of(original));
  std::string chunks;
  // The samples of an RF64 are longer than their chunk can say, so the walk starts again after
  // them.
  const auto take = [&](const std::string& name, Range body) {
    if (name == samples) return false;
    if (body.end() > original.size() ||
        !Chunks(reader_of(original), chunking).body_at(body.first - 8))
      return false;
    if (std::ranges::count(kLeftOut, name) > 0) return true;
    chunks += original.read({body.first - 8, body.count + 8}) + std::string(body.count % 2, '\0');
    return true;
  };
  Chunks(reader_of(original), chunking).for_each(take);
  const Range sound =
      wave ? wave->data : Chunks(reader_of(original), chunking).find(samples).value_or(Range{});
  if (!is_placeholder(sound.count)) {
    Chunking rest = chunking;
    rest.first = sound.end() +
                 (Chunks(reader_of(original), chunking).body_at(sound.end()) ? 0 : sound.count % 2);
    Chunks(reader_of(original), rest).for_each(take);
  }
  if (chunks.empty()) return;

  const InputFile file(written);
  const bool wide = file.read({0, 4}) == "RF64";
  const Index size = file.size() + std::ssize(chunks) - 8;
  if (!wide && size >> 32 != 0)
    throw InputError("the tags of {} would take its output past 4 GiB; write a .rf64",
                     original.path().string());
  splice(written, {Chunks(reader_of(file), chunking).find(samples).value().first - 8, 0}, chunks);
  const Range field = wide ? Range{20, 8} : Range{4, 4};
  splice(written, field, unsigned_bytes(size, field.count, aiff));
}

void copy_mpeg_tags(const InputFile& original, const Path& written) {
  constexpr Index kId3v1Bytes = 128;
  constexpr Index kApeFooterBytes = 32;
  const Index front = id3_tag_bytes(original);
  Index end = original.size();
  const auto ends_with = [&](Index bytes, std::string_view magic) {
    return end - bytes >= front && original.read({end - bytes, std::ssize(magic)}) == magic;
  };
  if (ends_with(kId3v1Bytes, "TAG")) end -= kId3v1Bytes;
  if (ends_with(kApeFooterBytes, "APETAGEX")) {
    end =
        std::max(front, end - static_cast<Index>(unsigned_in(original.read({end - 20, 4}), false)));
    if (ends_with(kApeFooterBytes, "APETAGEX")) end -= kApeFooterBytes;
  }
  splice(written, {InputFile(written).size(), 0}, original.read({end, original.size() - end}));
  splice(written, {0, 0}, original.read({0, front}));
}

/// Each with its header, which is not marked as the last.
std::vector<std::string> flac_blocks(const InputFile& file) {
  std::vector<std::string> blocks;
  for (Index at = id3_tag_bytes(file) + 4; at + 4 <= file.size();) {
    const Index bytes = 4 + static_cast<Index>(unsigned_in(file.read({at + 1, 3}), true));
    char& type = blocks.emplace_back(file.read({at, bytes})).front();
    if ((std::exchange(type, static_cast<char>(type & 127)) & 128) != 0) break;
    at += bytes;
  }
  return blocks;
}

void copy_flac_blocks(const InputFile& original, const Path& written) {
  // The others are about the stream, padding, an application's, and places to seek to.
  constexpr char kComments = 4;
  constexpr char kPicture = 6;
  const std::vector<std::string> own = flac_blocks(InputFile(written));
  std::string blocks = own.front();
  std::size_t last = 0;
  for (const std::string& block : flac_blocks(original)) {
    if (block.front() < kComments || block.front() > kPicture) continue;
    last = blocks.size();
    blocks += block;
  }
  blocks[last] = static_cast<char>(blocks[last] | 128);
  Index old = 0;
  for (const std::string& block : own) old += std::ssize(block);
  splice(written, {4, old}, blocks);
}

void copy_ogg_comments(const InputFile& original, const Path& written) {
  OggHeaders headers = read_ogg_headers(InputFile(written));
  headers.packets[1] = read_ogg_headers(original).packets[1];
  splice(written, {0, headers.bytes}, pages_of(headers));
  renumber_ogg_pages(written);
}

}  // namespace

bool can_copy_metadata(const InputFile& original, int format) {
  const std::string magic = original.read({0, 4});
  switch (format & SF_FORMAT_TYPEMASK) {
    case SF_FORMAT_WAV:
    case SF_FORMAT_WAVEX:
    case SF_FORMAT_RF64:
      return (magic == "RIFF" || magic == "RF64") && original.read({8, 4}) == "WAVE";
    case SF_FORMAT_AIFF:
      return magic == "FORM";
    case SF_FORMAT_FLAC:
      return original.read({id3_tag_bytes(original), 4}) == "fLaC";
    case SF_FORMAT_MPEG:
      return starts_as_mpeg(original);
    case SF_FORMAT_OGG:
      return magic == "OggS" && read_ogg_headers(original).packets[0].starts_with("Opus") ==
                                    ((format & SF_FORMAT_SUBMASK) == SF_FORMAT_OPUS);
    default:
      return false;
  }
}

void copy_metadata(const InputFile& original, const Path& written, int format) {
  switch (const int container = format & SF_FORMAT_TYPEMASK) {
    case SF_FORMAT_FLAC:
      return copy_flac_blocks(original, written);
    case SF_FORMAT_MPEG:
      return copy_mpeg_tags(original, written);
    case SF_FORMAT_OGG:
      return copy_ogg_comments(original, written);
    default:
      return copy_chunks(original, written, container == SF_FORMAT_AIFF);
  }
}

}  // namespace tutti::data
