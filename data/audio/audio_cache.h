// Keeps decoded audio files in memory, up to a bound. Any thread may use it.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "data/audio/io/audio_file.h"

namespace tutti::data {

/// Keeps what comes first and evicts nothing, as PictureCache does. Files stay at their own rate,
/// since a crop that is resampled on its own is rounded differently.
class AudioCache {
 public:
  explicit AudioCache(Index max_bytes) : max_bytes_(max_bytes) {}

  /// The same bits as `read_audio` gives, and the same errors.
  Audio read(const std::string& path, const AudioInfo& info, Range frames, Range channels);
  static bool can_keep(const AudioInfo& info);
  /// Returns the bound from now on, which is never higher than before.
  Index limit_to(Index bytes);
  Index bytes() const;

 private:
  std::shared_ptr<const Audio> whole(const std::string& path, const AudioInfo& info);

  Index max_bytes_;
  mutable std::mutex mutex_;
  Index bytes_ = 0;
  /// Null while a thread decodes the file, and for good if it is damaged.
  std::unordered_map<std::string, std::shared_ptr<const Audio>> files_;
};

}  // namespace tutti::data
