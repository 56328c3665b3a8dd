#include "data/audio/io/audio_file.h"

#include <sndfile.h>

#include <algorithm>

#include "core/error.h"
#include "core/floats.h"
#include "data/audio/io/audio_decoder.h"

namespace tutti::data {
namespace {

constexpr Index kFramesAtOnce = 8192;

/// A decoder at a known frame of a file that has been probed.
class Cursor {
 public:
  Cursor(const Path& path, const AudioInfo& info, Index first) : path_(path), info_(info) {
    const InputFile file(path);
    decoder_ = open_decoder(file);
    if (file.size() != info.bytes || decoder_->info.rate != info.rate ||
        decoder_->info.channels != info.channels) {
      throw InputError("{} has changed since it was first read", path.string());
    }
    places_ = places_in_memory(decoder_->order, info.channels);
    for (Index at = first > 0 ? decoder_->approach(first, info) : 0; at < first;) {
      at += next_block(first - at);
    }
  }

  Audio read(Index count) {
    Audio audio{info_.rate, std::vector(info_.channels, Samples(count))};
    for (Index done = 0; done < count;) {
      const Index frames = next_block(count - done);
      if (!all_finite(block_)) {
        throw InputError("{} holds samples that are not finite", path_.string());
      }
      for (Index c = 0; c < info_.channels; ++c) {
        float* channel = &audio.channels[places_[c]][done];
        for (Index i = 0; i < frames; ++i) channel[i] = block_[i * info_.channels + c];
      }
      done += frames;
    }
    return audio;
  }

 private:
  Index next_block(Index at_most) {
    const Index frames = std::min(at_most, kFramesAtOnce);
    block_.resize(frames * info_.channels);
    errno = 0;
    if (decoder_->read(block_) == frames) return frames;
    check_system_error(path_, errno);
    refuse_missing_samples(path_, info_);
  }

  const Path& path_;
  const AudioInfo& info_;
  std::unique_ptr<AudioDecoder> decoder_;
  std::vector<Index> places_;
  Samples block_;
};

AudioInfo measure_audio(const Path& path) {
  const InputFile file(path);
  const std::unique_ptr<AudioDecoder> decoder = open_decoder(file);
  AudioInfo& info = decoder->info;
  if (info.rate < kMinSampleRate || info.rate > kMaxSampleRate) {
    throw InputError("{} has a rate of {} Hz; tutti takes {} to {}", path.string(), info.rate,
                     kMinSampleRate, kMaxSampleRate);
  }
  if (info.channels > kMaxAudioChannels) {
    throw InputError("{} has {} channels; the limit is {}", path.string(), info.channels,
                     kMaxAudioChannels);
  }
  decoder->measure();
  if (info.frames <= 0) throw InputError("{} has no samples", path.string());
  info.bytes = file.size();
  return std::move(info);
}

}  // namespace

void refuse_missing_samples(const Path& path, const AudioInfo& info) {
  throw InputError("{} is damaged or cut short: it lacks some of the {} samples in its header",
                   path.string(), info.frames);
}

bool crops_match_whole(const AudioInfo& info) {
  // Up to this length, each crop is decoded from the start.
  constexpr Index kShortSeconds = 20;
  const int container = info.format & SF_FORMAT_TYPEMASK;
  return (container != SF_FORMAT_OGG && container != SF_FORMAT_MPEG) ||
         info.frames <= kShortSeconds * info.rate;
}

AudioInfo probe_audio(const Path& path) {
  AudioInfo info = measure_audio(path);
  read_audio(path, info, {info.frames - 1, 1});
  return info;
}

Audio read_audio(const Path& path, const AudioInfo& info, Range frames) {
  Audio audio = Cursor(path, info, frames.first).read(frames.count);
  info.version.check(path);
  return audio;
}

Audio read_audio(const Path& path, Range frames) {
  return read_audio(path, measure_audio(path), frames);
}

struct AudioReader::State {
  State(Path file, Index first) : path(std::move(file)), position(std::min(first, info.frames)) {}

  Path path;
  AudioInfo info = measure_audio(path);
  Index position;
  Cursor cursor{path, info, position};
};

AudioReader::AudioReader(const Path& path, Index first)
    : state_(std::make_unique<State>(path, first)) {}
AudioReader::AudioReader(AudioReader&&) noexcept = default;
AudioReader& AudioReader::operator=(AudioReader&&) noexcept = default;
AudioReader::~AudioReader() = default;

const AudioInfo& AudioReader::info() const { return state_->info; }

Audio AudioReader::read(Index count) {
  count = std::min(count, state_->info.frames - state_->position);
  state_->position += count;
  return state_->cursor.read(count);
}

}  // namespace tutti::data
