#include "data/audio/io/ffmpeg.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/heartbeat.h"
#include "core/json.h"
#include "core/terminal.h"
#include "data/audio/io/audio_header.h"

namespace tutti::data {
namespace {

/// The first of each demuxer stands for a file whose extension does not match its content.
constexpr auto kMediaContainers = std::to_array<MediaContainer>({
    {".mp4", "mov", "mp4", "aac", true},
    {".m4v", "mov", "mp4", "aac", true},
    {".mov", "mov", "mov", "aac", true},
    {".3gp", "mov", "3gp", "aac", true},
    {".m4a", "mov", "ipod", "aac"},
    {".m4b", "mov", "ipod", "aac"},
    {".mkv", "matroska", "matroska", "aac", true},
    {".webm", "matroska", "webm", "libopus", true},
    {".mka", "matroska", "matroska", "flac"},
    {".avi", "avi", "avi", "pcm_s16le", true},
    {".mts", "mpegts", "mpegts", "ac3", true},
    {".m2ts", "mpegts", "mpegts", "ac3", true},
    {".wmv", "asf", "asf", "wmav2", true},
    {".wma", "asf", "asf", "wmav2"},
    {".aac", "aac", "adts", "aac"},
    {".wv", "wv", "wv", "wavpack"},
    {".amr", "amr"},
    {".ape", "ape"},
});

std::string_view demuxer_for(const InputFile& file) {
  const std::string start = file.read({id3_tag_bytes(file), 600});
  const auto has = [&](std::size_t at, std::string_view magic) {
    return at < start.size() && start.compare(at, magic.size(), magic) == 0;
  };
  if (has(0, "RIFF")) return has(8, "AVI ") ? "avi" : "";
  if (has(4, "ftyp") || has(4, "moov") || has(4, "mdat") || has(4, "wide")) return "mov";
  if (has(0, "\x1A\x45\xDF\xA3")) return "matroska";
  if (has(0, "\x30\x26\xB2\x75")) return "asf";
  if (has(0, "\xFF\xF1") || has(0, "\xFF\xF9")) return "aac";
  if (has(0, "wvpk")) return "wv";
  if (has(0, "#!AMR")) return "amr";
  if (has(0, "MAC ")) return "ape";
  // A transport stream's packets have 188 bytes; a camera puts 4 more in front of each.
  const auto packets = [&](std::size_t first, std::size_t size) {
    return has(first, "G") && has(first + size, "G") && has(first + 2 * size, "G") &&
           has(first + 3 * size, "G");
  };
  return packets(0, 188) || packets(4, 192) ? "mpegts" : "";
}

/// Hands on all that the program prints.
void read_from_ffmpeg(const char* program, const InputFile& file,
                      const std::vector<std::string>& flags,
                      const std::function<void(std::string_view)>& take) {
  std::vector<std::string> all = ffmpeg_input(file);
  all.insert(all.end(), flags.begin(), flags.end());
  const auto running = start_ffmpeg(program, std::move(all), PipedProgram::Pipe::From,
                                    {file.descriptor()}, file.path());
  std::string piece(1 << 16, '\0');
  for (Index count = 0; (count = running->pipe().read(piece)) > 0; beat())
    take({piece.data(), static_cast<std::size_t>(count)});
  if (const ProgramResult result = running->finish(); !result.failure.empty())
    throw InputError("cannot read {}: {}", file.path().string(), ffmpeg_complaint(result));
}

TextTags tags_in(const Json& part) {
  TextTags tags;
  const Json listed = part.value("tags", Json::object());
  for (const auto& [key, value] : listed.items())
    tags[absl::AsciiStrToLower(key)] = value.get<std::string>();
  return tags;
}

}  // namespace

const MediaContainer* media_container_named(const Path& path) {
  const auto* found =
      std::ranges::find(kMediaContainers, absl::AsciiStrToLower(path.extension().string()),
                        &MediaContainer::extension);
  return found != kMediaContainers.end() ? found : nullptr;
}

const MediaContainer* media_container_in(const InputFile& file) {
  const std::string_view demuxer = demuxer_for(file);
  const MediaContainer* named = media_container_named(file.path());
  if (named != nullptr && named->demuxer == demuxer) return named;
  const auto* found = std::ranges::find(kMediaContainers, demuxer, &MediaContainer::demuxer);
  return found != kMediaContainers.end() ? found : nullptr;
}

std::vector<std::string> ffmpeg_input(const InputFile& file) {
  return {
      "-protocol_whitelist",          "file", "-f",
      std::string(demuxer_for(file)), "-i",   fmt::format("file:/dev/fd/{}", file.descriptor())};
}

std::vector<std::string> ffmpeg_shared_start(const MediaContainer& container, int input) {
  if (container.demuxer != "mpegts") return {};
  const std::string picture = fmt::format("{}:v?", input);
  const std::string sound = fmt::format("{}:a", input);
  return {"-map", picture, "-map", sound, "-c", "copy", "-f", "null", "-"};
}

std::unique_ptr<PipedProgram> start_ffmpeg(const char* program, std::vector<std::string> flags,
                                           PipedProgram::Pipe direction,
                                           const std::vector<int>& files, const Path& path) {
  flags.insert(flags.begin(), {program, "-v", "error"});
  try {
    return std::make_unique<PipedProgram>(std::move(flags), direction, files);
  } catch (const InputError& error) {
    throw SystemError("{} needs FFmpeg, but tutti {}; install the package ffmpeg", path.string(),
                      error.what());
  }
}

std::string ffmpeg_complaint(const ProgramResult& result) {
  constexpr std::size_t kMostLines = 3;
  std::vector<std::string> lines = absl::StrSplit(result.err, '\n', absl::SkipWhitespace());
  lines.resize(std::min(lines.size(), kMostLines));
  for (std::string& line : lines) {
    // It starts with an address in FFmpeg's memory, or with a descriptor's name.
    if (line.starts_with('[')) line.erase(0, line.find(']') + 2);
    if (line.starts_with("file:/dev/fd/")) line.erase(0, line.find(' ') + 1);
  }
  return printable(lines.empty() ? "FFmpeg " + result.failure
                                 : fmt::format(R"(FFmpeg says "{}")", absl::StrJoin(lines, "; ")));
}

MediaFacts probe_media(const InputFile& file) {
  std::string text;
  read_from_ffmpeg("ffprobe", file, {"-of", "json", "-show_format", "-show_streams"},
                   [&](std::string_view piece) { text += piece; });
  const Json json = Json::parse(text);
  MediaFacts facts{.tags = tags_in(json.at("format"))};
  for (const Json& stream : json.at("streams")) {
    if (stream.value(Json::json_pointer("/disposition/attached_pic"), 0) == 1)
      facts.cover = stream.at("index").get<Index>();
    for (const Json& side : stream.value("side_data_list", Json::array()))
      facts.rotated = facts.rotated || side.value("rotation", 0) != 0;
    if (stream.value("codec_type", "") != "audio" || ++facts.sound_tracks > 1) continue;
    facts.track_tags = tags_in(stream);
    facts.codec = stream.value("codec_name", "");
    facts.has_16_bits = stream.value("sample_fmt", "").starts_with("s16");
    facts.stated_bits = std::stoll(stream.value("bit_rate", "0"));
  }
  return facts;
}

Index media_sound_bytes(const InputFile& file) {
  Index bytes = 0;
  read_from_ffmpeg("ffmpeg", file, {"-map", "0:a:0", "-c", "copy", "-f", "data", "pipe:1"},
                   [&](std::string_view piece) { bytes += std::ssize(piece); });
  return bytes;
}

}  // namespace tutti::data
