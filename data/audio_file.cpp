#include "data/audio_file.h"

#include <algorithm>

#include "core/error.h"
#include "core/floats.h"
#include "data/sound_file.h"

namespace tutti {
namespace {

constexpr Index kBlockFrames = 8192;

Audio read_frames(SNDFILE* file, const SF_INFO& info, Range frames, const Path& path) {
  const auto damaged = [&] {
    return InputError("{} is damaged or cut short: it lacks some of the {} samples in its header",
                      path.string(), info.frames);
  };
  if (frames.first > 0 && sf_seek(file, frames.first, SEEK_SET) != frames.first) throw damaged();
  Audio audio{info.samplerate, std::vector(info.channels, Samples(frames.count))};
  Samples block(std::min(kBlockFrames, frames.count) * info.channels);
  for (Index done = 0; done < frames.count; done += kBlockFrames) {
    const Index count = std::min(kBlockFrames, frames.count - done);
    if (sf_readf_float(file, block.data(), count) != count) throw damaged();
    if (!all_finite(block)) {
      throw InputError("{} holds samples that are not finite", path.string());
    }
    for (int c = 0; c < info.channels; ++c) {
      for (Index i = 0; i < count; ++i) audio.channels[c][done + i] = block[i * info.channels + c];
    }
  }
  return audio;
}

}  // namespace

AudioInfo probe_audio(const Path& path) {
  SF_INFO info{};
  const SoundFile file = open_sound_file(path, SFM_READ, info, path);
  if (info.frames == 0) throw InputError("{} has no samples", path.string());
  if (info.samplerate < kMinSampleRate || info.samplerate > kMaxSampleRate) {
    throw InputError("{} has a rate of {} Hz; tutti takes {} to {}", path.string(), info.samplerate,
                     kMinSampleRate, kMaxSampleRate);
  }
  read_frames(file.get(), info, {info.frames - 1, 1}, path);
  return {info.frames, info.samplerate, info.channels, info.format};
}

Audio read_audio(const Path& path, Range frames) {
  SF_INFO info{};
  const SoundFile file = open_sound_file(path, SFM_READ, info, path);
  return read_frames(file.get(), info, frames, path);
}

struct AudioReader::State {
  Path path;
  SF_INFO info{};
  SoundFile file = open_sound_file(path, SFM_READ, info, path);
  Index position = 0;
};

AudioReader::AudioReader(const Path& path) : state_(std::make_unique<State>(path)) {}
AudioReader::AudioReader(AudioReader&&) noexcept = default;
AudioReader& AudioReader::operator=(AudioReader&&) noexcept = default;
AudioReader::~AudioReader() = default;

Audio AudioReader::read(Index count) {
  count = std::min(count, state_->info.frames - state_->position);
  state_->position += count;
  return read_frames(state_->file.get(), state_->info, {0, count}, state_->path);
}

}  // namespace tutti
