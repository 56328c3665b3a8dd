#include "data/audio/io/encode_ffmpeg.h"

#include <fcntl.h>
#include <sndfile.h>

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/terminal.h"
#include "data/audio/io/audio_pipe.h"
#include "data/audio/io/bit_rate.h"
#include "data/audio/io/text_tags.h"

namespace tutti::data {
namespace {

/// Empty for a codec that FFmpeg may be unable to write.
std::string encoder_of(const std::string& codec) {
  constexpr std::array kOwn{"aac", "ac3", "eac3", "mp2", "wmav2", "alac", "flac", "wavpack"};
  if (codec == "opus" || codec == "vorbis") return "lib" + codec;
  if (codec == "mp3") return "libmp3lame";
  return codec.starts_with("pcm_") || std::ranges::count(kOwn, codec) > 0 ? codec : "";
}

/// The samples of silence that an encoder puts in front.
Index priming_of(const std::string& encoder) {
  const std::map<std::string, Index> samples{
      {"aac", 1024}, {"ac3", 256}, {"eac3", 256}, {"libmp3lame", 1105}, {"mp2", 481}};
  return samples.contains(encoder) ? samples.at(encoder) : 0;
}

class MuxFlags {
 public:
  MuxFlags(const MediaContainer& container, const AudioInfo& info,
           const std::optional<Path>& original)
      : container_(container), encoder_(container.encoder) {
    add({"-protocol_whitelist", "pipe", "-f", "wav", "-ignore_length", "1", "-i", "pipe:0"});
    if (original && media_container_in(file_.emplace(*original)) != nullptr) {
      copy_streams();
    } else if (original) {
      for (const auto& [key, value] : read_text_tags(*original))
        add({"-metadata", fmt::format("{}={}", key, value)});
    }
    add({"-c:a:0", encoder_});
    if (const auto rate = original ? bit_rate_of(*original, info) : std::nullopt)
      add({"-b:a:0", std::to_string(allowed_bits(rate->bits, info))});
    // These cannot tell a player to skip the priming, so it takes the place of the first samples.
    const bool plays_priming = container.muxer == "avi" || container.muxer == "adts";
    if (const Index priming = priming_of(encoder_); plays_priming && priming > 0)
      add({"-filter:a:0", fmt::format("atrim=start_sample={}", priming)});
    if (container.demuxer == "mov") add({"-movflags", mov_flags_});
  }

  std::vector<std::string> words;
  std::vector<int> files;
  int sample_format = SF_FORMAT_PCM_24;

 private:
  void add(const std::vector<std::string>& more) {
    words.insert(words.end(), more.begin(), more.end());
  }

  /// These two refuse a rate outside their range, where the others take the nearest.
  Index allowed_bits(Index bits, const AudioInfo& info) const {
    const auto within = [&](Index least, Index most) {
      return std::clamp(bits, least * info.channels, most * info.channels);
    };
    if (encoder_ == "libopus") return within(6000, 256'000);
    if (encoder_ != "libvorbis") return bits;
    return within(std::min<Index>(info.rate * 11 / 10, 32'000), info.rate * 38 / 10);
  }

  void copy_streams() {
    const MediaFacts facts = probe_media(*file_);
    const MediaContainer& source = *media_container_in(*file_);
    const bool alike = source.muxer == container_.muxer;
    add(ffmpeg_input(*file_));
    files.push_back(file_->descriptor());
    add(ffmpeg_shared_start(source, 1));
    add({"-c", "copy"});
    map_picture(facts, source);
    map_sound(facts, alike || container_.holds_video);
    if (container_.holds_video) map_subtitles(source);
    copy_tags(facts);
    const std::string same = encoder_of(facts.codec);
    if (!same.empty() && (alike || container_.muxer == "matroska")) encoder_ = same;
    if (facts.has_16_bits) sample_format = SF_FORMAT_PCM_16;
  }

  void map_picture(const MediaFacts& facts, const MediaContainer& source) {
    if (container_.holds_video) {
      if (facts.rotated && source.muxer != container_.muxer && container_.demuxer != "mov") {
        throw InputError("the picture of {} is rotated, which a {} file would lose; write an .mp4",
                         file_->path().string(), container_.extension);
      }
      add({"-map", "1:v?"});
    } else if (facts.cover && container_.muxer != "adts") {
      add({"-map", fmt::format("1:{}", *facts.cover)});
    }
  }

  void map_sound(const MediaFacts& facts, bool keeps_all) {
    add({"-map", "0:a", "-disposition:a:0", "default"});
    if (keeps_all) add({"-map", "1:a", "-map", "-1:a:0"});
    if (facts.sound_tracks > 1) {
      warn(fmt::format("{} has {} sound tracks; the first is cleaned, and the rest are {}",
                       file_->path().string(), facts.sound_tracks,
                       keeps_all ? "copied" : "left out"));
    }
  }

  /// With their fonts. MP4 and WebM each hold only their own form of text.
  void map_subtitles(const MediaContainer& source) {
    add({"-map", "1:s?", "-map", "1:t?"});
    if (source.muxer == container_.muxer) return;
    if (container_.demuxer == "mov") add({"-c:s", "mov_text"});
    if (container_.muxer == "webm") add({"-c:s", "webvtt"});
    if (container_.muxer == "matroska" && source.demuxer == "mov") add({"-c:s", "srt"});
  }

  void copy_tags(const MediaFacts& facts) {
    add({"-map_metadata", "1", "-map_chapters", "1"});
    for (const char* key : {"language", "title"}) {
      if (facts.track_tags.contains(key))
        add({"-metadata:s:a:0", fmt::format("{}={}", key, facts.track_tags.at(key))});
    }
    // A phone's tags, such as its place and model, need the other of MP4's two ways to hold tags.
    const auto of_phone = [](const auto& tag) { return tag.first.starts_with("com."); };
    if (std::ranges::any_of(facts.tags, of_phone)) mov_flags_ += "+use_metadata_tags";
  }

  const MediaContainer& container_;
  std::string encoder_;
  std::string mov_flags_ = "+faststart";
  std::optional<InputFile> file_;
};

}  // namespace

Index write_media(const Destination& to, const MediaContainer& container, const AudioInfo& info,
                  const AudioProducer& produce, const std::optional<Path>& original) {
  MuxFlags flags(container, info, original);
  AudioInfo piped = info;
  piped.format = piped_wav_format(flags.sample_format);
  Index clipped = 0;
  replace_file(to, [&](const Path& partial) {
    const Descriptor out(::open(partial.c_str(), O_RDWR | O_CLOEXEC), to.path);
    flags.files.push_back(out.number());
    flags.words.insert(flags.words.end(), {"-y", "-f", std::string(container.muxer),
                                           fmt::format("file:/dev/fd/{}", out.number())});
    const auto program =
        start_ffmpeg("ffmpeg", flags.words, PipedProgram::Pipe::To, flags.files, to.path);
    const auto finish = [&] {
      if (const ProgramResult result = program->finish(); !result.failure.empty())
        throw Error("cannot write {}: {}", to.path.string(), ffmpeg_complaint(result));
    };
    clipped = pour_audio(program->pipe(), piped, [&](const ChannelSink& sink) {
      produce([&](const Channels& channels) {
        try {
          sink(channels);
        } catch (const Error&) {
          finish();  // which knows why the pipe broke
          throw;
        }
      });
    });
    finish();
  });
  return clipped;
}

}  // namespace tutti::data
