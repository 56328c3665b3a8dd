// The containers that go through FFmpeg's programs. These are told the format, get files only as
// open descriptors, and may use no protocol but those. So no file can make them read another, or a
// network.
#pragma once

#include <map>
#include <optional>

#include "core/input_file.h"
#include "core/subprocess.h"

namespace tutti::data {

struct MediaContainer {
  std::string_view extension;
  /// FFmpeg's names. One that it cannot write has no muxer.
  std::string_view demuxer;
  std::string_view muxer;
  /// For sound that comes from another kind of file.
  std::string_view encoder;
  bool holds_video = false;
};

// Both give null for any other.
const MediaContainer* media_container_named(const Path& path);
const MediaContainer* media_container_in(const InputFile& file);

/// The flags that open `file`, which must be such a container.
std::vector<std::string> ffmpeg_input(const InputFile& file);
/// A transport stream's time starts with the first of the streams that are read. These flags read
/// the picture and all sound of input number `input` into nothing, so that every use has one time.
std::vector<std::string> ffmpeg_shared_start(const MediaContainer& container, int input);

/// `program` is "ffmpeg" or "ffprobe". Throws a SystemError that names `path` if it is missing.
std::unique_ptr<PipedProgram> start_ffmpeg(const char* program, std::vector<std::string> flags,
                                           PipedProgram::Pipe direction,
                                           const std::vector<int>& files, const Path& path);
/// What a program that failed has said, on one line.
std::string ffmpeg_complaint(const ProgramResult& result);

/// By FFmpeg's keys, in lower case.
using TextTags = std::map<std::string, std::string>;

struct MediaFacts {
  TextTags tags;
  Index sound_tracks = 0;
  // Of the first of those.
  TextTags track_tags;
  std::string codec;
  bool has_16_bits = false;
  /// In a second, as its header says; 0 if it does not.
  Index stated_bits = 0;
  /// The stream that is its cover art.
  std::optional<Index> cover;
  /// Whether players are told to turn the picture, as for a phone that was held upright.
  bool rotated = false;
};

MediaFacts probe_media(const InputFile& file);
/// Of the first sound track, as it is coded.
Index media_sound_bytes(const InputFile& file);

}  // namespace tutti::data
