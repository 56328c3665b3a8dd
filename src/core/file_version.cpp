#include "core/file_version.h"

#include <sys/stat.h>

#include "core/error.h"
#include "core/heartbeat.h"
#include "core/random.h"

namespace tutti {

std::uint64_t stamp_of(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) fail_to_read(path);
  if (!S_ISREG(status.st_mode)) throw InputError("cannot read {}: it is not a regular file", path);
  return stable_hash(fmt::format("{} {}.{} {}.{} {}", status.st_size, status.st_mtim.tv_sec,
                                 status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                                 status.st_ctim.tv_nsec, path));
}

std::uint64_t content_hash_of(const InputFile& file) {
  constexpr Index kPiece = Index{1} << 16;
  std::uint64_t hash = 0;
  for (Index first = 0; first < file.size(); first += kPiece) {
    hash = stable_hash(fmt::format("{} {}", hash, stable_hash(file.read({first, kPiece}))));
    beat();
  }
  return hash;
}

FileVersion& FileVersion::operator=(const FileVersion& other) {
  content_ = other.content_;
  stamp_ = other.stamp_.load();
  return *this;
}

void FileVersion::check(const std::string& path) const {
  if (content_ == 0) return;
  const std::uint64_t now = stamp_of(path);
  if (now == stamp_) return;
  if (content_hash_of(InputFile(path)) != content_)
    throw InputError("{} has changed since it was first read", path);
  stamp_ = now;
}

}  // namespace tutti
