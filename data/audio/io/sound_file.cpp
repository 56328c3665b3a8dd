#include "data/audio/io/sound_file.h"

#include <mutex>

#include "core/error.h"

namespace tutti::data {

SoundFile open_sound_file(const Path& path, int mode, SF_INFO& info, const Path& shown) {
  // libsndfile keeps the reason for a failed open in a global.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  errno = 0;
  SoundFile file(sf_open(path.c_str(), mode, &info), sf_close);
  if (!file) {
    if (mode == SFM_READ) check_system_error(shown, errno);
    throw InputError("cannot {} {} as audio: {}", mode == SFM_READ ? "read" : "write",
                     shown.string(), sf_strerror(nullptr));
  }
  return file;
}

}  // namespace tutti::data
