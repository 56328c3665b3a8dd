#include "data/image/picture_cache.h"

namespace tutti::data {

Picture PictureCache::get(const std::string& key, const std::function<Picture()>& read) {
  std::unique_lock lock(mutex_);
  const auto found = pictures_.find(key);
  // An element never moves or changes, so it can be copied without the lock.
  const Picture* kept = found != pictures_.end() ? &found->second : nullptr;
  lock.unlock();
  if (kept != nullptr) return *kept;

  Picture picture = read();
  const Index bytes =
      bytes_of<float>(std::ssize(picture.image.values) + std::ssize(picture.mask.values)) +
      bytes_of<decltype(pictures_)::value_type>(1) + std::ssize(key);
  lock.lock();
  if (bytes_ + bytes <= max_bytes_ && pictures_.try_emplace(key, picture).second) bytes_ += bytes;
  return picture;
}

Index PictureCache::bytes() const {
  const std::lock_guard lock(mutex_);
  return bytes_;
}

Index PictureCache::limit_to(Index bytes) {
  const std::lock_guard lock(mutex_);
  return max_bytes_ = std::min(max_bytes_, bytes);
}

}  // namespace tutti::data
