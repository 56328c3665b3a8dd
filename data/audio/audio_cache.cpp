#include "data/audio/audio_cache.h"

#include <span>

#include "core/error.h"

namespace tutti::data {
namespace {

/// Of a longer file, one crop is too small a part to wait for the rest.
constexpr Index kMaxKeptSeconds = 600;

}  // namespace

bool AudioCache::can_keep(const AudioInfo& info) {
  return crops_match_whole(info) && info.frames <= kMaxKeptSeconds * info.rate;
}

Audio AudioCache::read(const std::string& path, const AudioInfo& info, Range frames,
                       Range channels) {
  std::shared_ptr<const Audio> source = can_keep(info) ? whole(path, info) : nullptr;
  if (!source) {
    source = std::make_shared<const Audio>(read_audio(path, info, frames));
    frames.first = 0;
  }
  Audio part{source->rate};
  part.channels.reserve(channels.count);
  for (const Samples& channel :
       std::span(source->channels).subspan(channels.first, channels.count)) {
    part.channels.emplace_back(channel.begin() + frames.first, channel.begin() + frames.end());
  }
  return part;
}

std::shared_ptr<const Audio> AudioCache::whole(const std::string& path, const AudioInfo& info) {
  const Index bytes = bytes_of<float>(info.frames * info.channels) +
                      bytes_of<decltype(files_)::value_type>(1) + std::ssize(path);
  std::unique_lock lock(mutex_);
  if (const auto found = files_.find(path); found != files_.end()) return found->second;
  if (bytes_ + bytes > max_bytes_) return nullptr;
  bytes_ += bytes;
  files_.emplace(path, nullptr);
  lock.unlock();
  try {
    auto audio = std::make_shared<const Audio>(read_audio(path, info, {0, info.frames}));
    lock.lock();
    return files_[path] = std::move(audio);
  } catch (const InputError&) {
    // Damage must stop a run at the crop that reaches it, whatever the size of the cache.
    return nullptr;
  }
}

Index AudioCache::bytes() const {
  const std::lock_guard lock(mutex_);
  return bytes_;
}

Index AudioCache::limit_to(Index bytes) {
  const std::lock_guard lock(mutex_);
  return max_bytes_ = std::min(max_bytes_, bytes);
}

}  // namespace tutti::data
