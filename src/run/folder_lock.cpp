#include "run/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "core/error.h"
#include "core/terminal.h"

namespace tutti::run {

namespace {

Descriptor open_folder(const Path& folder) {
  std::error_code error;
  create_directories(folder, error);
  if (error) throw InputError("cannot create the folder {}: {}", folder.string(), error.message());
  return {::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), folder};
}

Descriptor open_lock(const Descriptor& folder) {
  const int lock = ::openat(folder.number(), ".lock", O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (lock < 0) throw InputError("cannot write in {}: {}", folder.name(), last_system_error());
  return {lock, folder.name()};
}

}  // namespace

FolderLock::FolderLock(const Path& folder)
    : given_(folder), folder_(open_folder(folder)), lock_(open_lock(folder_)) {
  const int file = lock_.number();
  if (::flock(file, LOCK_EX | LOCK_NB) == 0) {
    // Only for the message below, so a failure to write it does no harm.
    if (::ftruncate(file, 0) == 0)
      ::dprintf(file, "process %d on %s", ::getpid(), host_name().c_str());
  } else if (errno == EWOULDBLOCK) {
    throw InputError(
        "{} is locked: it is in use by another run ({}); wait for that to end, or "
        "choose another folder with --out",
        folder.string(), read_file(folder / ".lock", 1024));
  } else {
    warn(fmt::format("cannot lock {}: {}; nothing keeps a second run out of it", folder.string(),
                     last_system_error()));
  }
}

Path FolderLock::pinned() const { return fmt::format("/proc/self/fd/{}/", folder_.number()); }

Path FolderLock::name() const {
  std::error_code gone;
  return equivalent(given_, pinned(), gone) || !is_held() ? given_ : canonical(pinned());
}

std::string FolderLock::readable(std::string text) const {
  const std::string from = pinned();
  const std::string to = name() / "";
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

bool FolderLock::is_held() const {
  struct stat own {};
  struct stat named {};
  if (::fstat(lock_.number(), &own) != 0) return false;
  if (::fstatat(folder_.number(), ".lock", &named, 0) == 0) return named.st_ino == own.st_ino;
  // Someone may have taken the lock alone for stale.
  return ::fstatat(folder_.number(), "run.json", &named, 0) == 0;
}

void FolderLock::check() const {
  if (is_held()) return;
  throw Error(
      "the run folder {} has been deleted, or moved to another disk; this run ends, and leaves "
      "alone whatever is there now",
      given_.string());
}

}  // namespace tutti::run
