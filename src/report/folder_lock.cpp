#include "report/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "core/error.h"
#include "core/terminal.h"

namespace tutti {

FolderLock::FolderLock(const Path& folder) {
  std::error_code error;
  create_directories(folder, error);
  if (error) throw InputError("cannot create the folder {}: {}", folder.string(), error.message());
  const Path lock = folder / ".lock";
  file_ = ::open(lock.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (file_ < 0) throw InputError("cannot write in {}: {}", folder.string(), last_system_error());

  if (::flock(file_, LOCK_EX | LOCK_NB) == 0) {
    // Only for the message below, so a failure to write it does no harm.
    if (::ftruncate(file_, 0) == 0)
      ::dprintf(file_, "process %d on %s", ::getpid(), host_name().c_str());
  } else if (errno == EWOULDBLOCK) {
    ::close(file_);
    throw InputError(
        "{} is locked: it is in use by another run ({}); wait for that to end, or "
        "choose another folder with --out",
        folder.string(), read_file(lock, 1024));
  } else {
    warn(fmt::format("cannot lock {}: {}; nothing keeps a second run out of it", folder.string(),
                     last_system_error()));
  }
}

FolderLock::~FolderLock() { ::close(file_); }

}  // namespace tutti
