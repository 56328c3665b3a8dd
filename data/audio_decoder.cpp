#include "data/audio_decoder.h"

#include <algorithm>

#include "core/error.h"
#include "core/heartbeat.h"
#include "data/sound_file.h"

namespace tutti {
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

class SndfileDecoder final : public AudioDecoder {
 public:
  explicit SndfileDecoder(const InputFile& input)
      : input_(input), file_(open_sound_file(input.path(), SFM_READ, header_, input.path())) {
    info = {.rate = header_.samplerate, .channels = header_.channels, .format = header_.format};
  }

  void measure() override {
    if (is_ogg()) check_ogg_pages(input_);
    if ((info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC) check_single_flac(input_);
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

}  // namespace

std::unique_ptr<AudioDecoder> open_decoder(const InputFile& file) {
  if (file.size() == 0) throw InputError("{} is empty", file.path().string());
  if (const auto samples = examine_header(file)) return open_plain(file, *samples);
  if (starts_as_mpeg(file)) return open_mpeg(file.path());
  auto decoder = std::make_unique<SndfileDecoder>(file);
  const int coding = decoder->info.format & SF_FORMAT_SUBMASK;
  if (coding < SF_FORMAT_MPEG_LAYER_I || coding > SF_FORMAT_MPEG_LAYER_III) return decoder;
  return open_mpeg(file.path());
}

}  // namespace tutti
