#include "core/files.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>
#include <utility>

#include "core/error.h"
#include "core/heartbeat.h"
#include "core/leftover.h"
#include "core/ownership.h"

namespace tutti {
namespace {

/// Random, since the ids of processes and threads repeat across containers and hosts.
Path create_partial_file(const Path& folder, const Path& shown) {
  std::random_device random;
  Path partial = folder / fmt::format(".tutti-{:08x}{:08x}.partial", random(), random());
  const int file = ::open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) throw Error("cannot write {}: {}", shown.string(), last_system_error());
  ::close(file);
  return partial;
}

}  // namespace

void sync_to_disk(const Path& path) {
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool synced = file >= 0 && ::fsync(file) == 0;
  const std::string reason = last_system_error();
  if (file >= 0) ::close(file);
  if (!synced) throw Error("cannot write {}: {}", path.string(), reason);
}

std::string host_name() {
  utsname system{};
  ::uname(&system);
  return static_cast<const char*>(system.nodename);
}

std::string last_system_error() { return std::generic_category().message(errno); }

void check_system_error(const Path& path, int error) {
  constexpr std::array kOfTheSystem{EMFILE, ENFILE, ENOMEM,    ENOBUFS,  EAGAIN,    EINTR,
                                    EIO,    ESTALE, ETIMEDOUT, ENOTCONN, EHOSTDOWN, EREMOTEIO};
  if (std::ranges::count(kOfTheSystem, error) == 0) return;
  throw SystemError("the system failed to read {}: {}{}", path.string(),
                    std::generic_category().message(error),
                    error == EMFILE ? "; raise the limit with ulimit -n" : "");
}

void fail_to_read(const Path& path, int error) {
  check_system_error(path, error);
  throw InputError("cannot read {}: {}", path.string(), std::generic_category().message(error));
}

std::string read_file(const Path& path, Index max_bytes) {
  std::error_code error;
  const auto size = std::filesystem::file_size(path, error);
  if (error) fail_to_read(path, error.value());
  if (std::cmp_greater(size, max_bytes)) {
    throw InputError("{} has {} bytes; the limit is {}", path.string(), size, max_bytes);
  }
  std::string content(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(content.data(), std::ssize(content))) {
    fail_to_read(path);
  }
  return content;
}

void replace_file(const Destination& to, const std::function<void(const Path&)>& write) {
  const Path& path = to.path;
  std::error_code error;
  const Path folder = std::filesystem::absolute(path).parent_path();
  std::filesystem::create_directories(folder, error);
  if (error) throw InputError("cannot create the folder {}: {}", folder.string(), error.message());
  // Renaming would put a plain file in the place of a device such as /dev/null.
  if (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path)) {
    throw InputError("cannot write {}: it is not a regular file", path.string());
  }
  // Again, since a command may have run for hours since it chose the path.
  if (!to.command.empty()) check_replaceable(to);
  Path partial;
  const Leftover leftover([&] { return partial = create_partial_file(folder, path); });
  try {
    write(partial);
    if (!to.command.empty()) mark_as_output(partial, to.command);
    sync_to_disk(partial);
    std::filesystem::rename(partial, path);
  } catch (...) {
    std::filesystem::remove(partial, error);
    throw;
  }
  // Makes the new name last too. Not every file system can, and the file is whole either way.
  const int entries = ::open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  ::fsync(entries);
  ::close(entries);
}

void write_file(const Destination& to, std::string_view content) {
  replace_file(to, [&](const Path& partial) {
    std::ofstream file(partial, std::ios::binary);
    // In pieces, so that a slow disk shows progress instead of one long sync at the end.
    for (std::string_view rest = content;; sync_to_disk(partial)) {
      const std::string_view piece = rest.substr(0, std::size_t{1} << 24U);
      if (!file.write(piece.data(), std::ssize(piece)).flush()) {
        throw Error("cannot write {}: {}", to.path.string(), last_system_error());
      }
      beat();
      rest.remove_prefix(piece.size());
      if (rest.empty()) return;
    }
  });
}

void remove_partial_files(const Path& folder) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(".tutti-") && name.ends_with(".partial")) remove(entry.path(), ignored);
  }
}

}  // namespace tutti
