#include "data/audio/io/audio_decoder.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>

#include "core/error.h"
#include "core/heartbeat.h"
#include "data/audio/io/ffmpeg.h"
#include "data/audio/io/ogg_pages.h"
#include "data/audio/io/sound_file.h"

namespace tutti::data {
namespace {

/// Of joined files, libsndfile would read the first.
void check_single_flac(const InputFile& file) {
  constexpr Index kPiece = Index{1} << 16;
  constexpr Index kStartBytes = 8;
  int starts = 0;
  for (Index first = 0; first < file.size(); first += kPiece, beat()) {
    const std::string piece = file.read({first, kPiece + kStartBytes - 1});
    for (std::size_t at = 0; (at = piece.find("fLaC", at)) < kPiece; ++at) {
      // The first block describes the stream, in 34 bytes.
      starts += (unsigned_in(piece.substr(at + 4, 4), true) & 0x7FFF'FFFFU) == 34 ? 1 : 0;
    }
  }
  if (starts > 1)
    throw InputError("{} is several FLAC files in one; split it", file.path().string());
}

/// A comment may name other loudspeakers than the usual ones.
Speakers flac_speakers(const InputFile& file, Index channels) {
  constexpr unsigned kComments = 4;
  constexpr unsigned kLast = 0x80;
  constexpr std::string_view kKey = "waveformatextensible_channel_mask=0x";
  Speakers speakers = usual_speakers(channels);
  for (Index at = 4; at + 4 <= file.size();) {
    const std::uint64_t header = unsigned_in(file.read({at, 4}), true);
    const Range body{at + 4, static_cast<Index>(header & 0xFF'FFFFU)};
    if ((header >> 24U & ~kLast) == kComments) {
      const std::string text = absl::AsciiStrToLower(file.read(body));
      if (const std::size_t key = text.find(kKey); key != std::string::npos) {
        // The next comment's length follows at once, and may look like a digit.
        const std::size_t end =
            key + unsigned_in(text.substr(std::max<std::size_t>(key, 4) - 4, 4), false);
        std::from_chars(text.data() + key + kKey.size(),
                        text.data() + std::clamp(end, key + kKey.size(), text.size()), speakers,
                        16);
      }
    }
    at = (header >> 24U & kLast) != 0 ? file.size() : body.end();
  }
  return speakers;
}

/// Such as ambisonics: only Opus's mapping family 1 has loudspeakers.
bool is_unmapped_opus(const InputFile& file) {
  const std::string start = file.read({0, 128});
  const std::size_t head = start.find("OpusHead");
  return head != std::string::npos && head + 18 < start.size() && start[head + 18] != 1;
}

class SndfileDecoder final : public AudioDecoder {
 public:
  explicit SndfileDecoder(const InputFile& input)
      : input_(input), file_(open_sound_file(input.path(), SFM_READ, header_, input.path())) {
    info = {.rate = header_.samplerate, .channels = header_.channels, .format = header_.format};
    if (info.channels <= 2) return;
    order = stored_order();
    info.speakers = is_flac() ? flac_speakers(input, info.channels) : speakers_in(order);
  }

  void measure() override {
    if (is_ogg()) check_ogg_pages(input_);
    if (is_flac()) check_single_flac(input_);
    info.frames = header_.frames == SF_COUNT_MAX ? count_frames() : header_.frames;
  }

  Index approach(Index frame, const AudioInfo& known) override {
    // Opus takes a few seconds to forget where it started.
    constexpr Index kRunUpSeconds = 4;
    const Index start = is_ogg() ? frame - kRunUpSeconds * info.rate : frame;
    if (start <= 0 || header_.seekable == 0 || (is_ogg() && crops_match_whole(known))) return 0;
    if (sf_seek(file_.get(), start, SEEK_SET) != start)
      refuse_missing_samples(input_.path(), known);
    return start;
  }

  Index read(std::span<float> samples) override {
    const Index count =
        sf_readf_float(file_.get(), samples.data(), std::ssize(samples) / info.channels);
    // FLAC fills a damaged block with silence.
    return sf_error(file_.get()) == SF_ERR_NO_ERROR ? count : 0;
  }

 private:
  bool is_ogg() const { return (info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_OGG; }
  bool is_flac() const { return (info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC; }

  SpeakerOrder stored_order() const {
    if (is_ogg()) return is_unmapped_opus(input_) ? SpeakerOrder() : ogg_order(info.channels);
    std::vector<int> map(info.channels);
    sf_command(file_.get(), SFC_GET_CHANNEL_MAP_INFO, map.data(),
               static_cast<int>(bytes_of<int>(info.channels)));
    return order_of_map(map);
  }

  Index count_frames() {
    Samples block(8192 * info.channels);
    Index frames = 0;
    for (Index count = 0; (count = read(block)) > 0; beat()) frames += count;
    if (sf_error(file_.get()) == SF_ERR_NO_ERROR) return frames;
    throw InputError("{} is damaged or cut short after {} samples: {}", input_.path().string(),
                     frames, sf_strerror(file_.get()));
  }

  InputFile input_;
  SF_INFO header_{};
  SoundFile file_;
};

std::unique_ptr<AudioDecoder> choose_decoder(const InputFile& file) {
  if (file.size() == 0) throw InputError("{} is empty", file.path().string());
  if (const auto samples = examine_header(file)) return open_plain(file, *samples);
  if (media_container_in(file) != nullptr) return open_ffmpeg(file);
  if (starts_as_mpeg(file)) return open_mpeg(file.path());
  auto decoder = std::make_unique<SndfileDecoder>(file);
  const int coding = decoder->info.format & SF_FORMAT_SUBMASK;
  if (coding < SF_FORMAT_MPEG_LAYER_I || coding > SF_FORMAT_MPEG_LAYER_III) return decoder;
  return open_mpeg(file.path());
}

}  // namespace

std::unique_ptr<AudioDecoder> open_decoder(const InputFile& file) {
  auto decoder = choose_decoder(file);
  if (const auto wave = parse_wave_header(reader_of(file))) decoder->info.speakers = wave->speakers;
  return decoder;
}

}  // namespace tutti::data
