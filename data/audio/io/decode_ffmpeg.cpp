// The first sound track of a video or an m4a, as FFmpeg pipes it. Only decoding from the start
// gives exact places, so it never seeks.
#include <sndfile.h>

#include <algorithm>

#include "core/error.h"
#include "core/heartbeat.h"
#include "data/audio/io/audio_decoder.h"
#include "data/audio/io/audio_pipe.h"
#include "data/audio/io/ffmpeg.h"

namespace tutti::data {
namespace {

class FfmpegDecoder final : public AudioDecoder {
 public:
  explicit FfmpegDecoder(InputFile file) : file_(std::move(file)) {
    std::vector<std::string> flags = ffmpeg_input(file_);
    // Silence fills a late start and any gap, so that a sample's place is its time in the video.
    flags.insert(flags.end(),
                 {"-xerror", "-nostdin", "-map", "0:a:0", "-af", "aresample=async=1:first_pts=0",
                  "-map_metadata", "-1", "-c:a", "pcm_f32le", "-f", "wav", "pipe:1"});
    std::ranges::copy(ffmpeg_shared_start(*media_container_in(file_), 0),
                      std::back_inserter(flags));
    program_ = start_ffmpeg("ffmpeg", std::move(flags), PipedProgram::Pipe::From,
                            {file_.descriptor()}, file_.path());
    try {
      info = read_piped_header(program_->pipe());
    } catch (const InputError&) {
      const ProgramResult result = program_->finish();
      if (probe_media(file_).sound_tracks == 0)
        throw InputError("{} has no sound", file_.path().string());
      throw InputError("cannot read {}: {}", file_.path().string(), ffmpeg_complaint(result));
    }
    info.format = SF_FORMAT_FLOAT;
  }

  void measure() override {
    Samples block(8192 * info.channels);
    info.frames = 0;
    for (Index count = 0; (count = read(block)) > 0; beat()) info.frames += count;
    // These are not failures to FFmpeg.
    const ProgramResult result = program_->finish();
    const auto says = [&](const char* words) {
      return result.err.find(words) != std::string::npos;
    };
    if (!result.failure.empty() || says("ended prematurely") || says("partial file"))
      throw InputError("{} is damaged or cut short: {}", file_.path().string(),
                       ffmpeg_complaint(result));
  }

  Index approach(Index /*frame*/, const AudioInfo& /*known*/) override { return 0; }

  Index read(std::span<float> samples) override {
    return program_->pipe().read({reinterpret_cast<char*>(samples.data()), samples.size_bytes()}) /
           bytes_of<float>(info.channels);
  }

 private:
  InputFile file_;
  std::unique_ptr<PipedProgram> program_;
};

}  // namespace

std::unique_ptr<AudioDecoder> open_ffmpeg(const InputFile& file) {
  return std::make_unique<FfmpegDecoder>(file);
}

}  // namespace tutti::data
