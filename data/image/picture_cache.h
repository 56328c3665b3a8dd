// Keeps decoded pictures in memory, up to a bound. Any thread may use it.
#pragma once

#include <functional>
#include <mutex>
#include <unordered_map>

#include "data/image/image.h"

namespace tutti::data {

/// Keeps what comes first and evicts nothing: an epoch visits each picture once, so the one that
/// was used last is the least likely to be needed soon.
class PictureCache {
 public:
  explicit PictureCache(Index max_bytes) : max_bytes_(max_bytes) {}

  /// `read` must give the same picture whenever `key` is the same.
  Picture get(const std::string& key, const std::function<Picture()>& read);
  /// Returns the bound from now on, which is never higher than before.
  Index limit_to(Index bytes);
  Index bytes() const;

 private:
  Index max_bytes_;
  mutable std::mutex mutex_;
  Index bytes_ = 0;
  std::unordered_map<std::string, const Picture> pictures_;
};

}  // namespace tutti::data
