#include "core/descriptor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <limits>
#include <utility>

#include "core/error.h"

namespace tutti {

Descriptor::Descriptor(int number, std::string name) : number_(number), name_(std::move(name)) {
  if (number < 0) throw InputError("cannot open {}: {}", name_, last_system_error());
}

Descriptor::Descriptor(Descriptor&& other) noexcept
    : number_(std::exchange(other.number_, -1)),
      name_(std::move(other.name_)),
      event_(other.event_),
      left_(other.left_) {}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

Index Descriptor::allowance() {
  if (event_ >= 0 && !left_) {
    std::array<pollfd, 2> watched{{{number_, POLLIN}, {event_, POLLIN}}};
    while (::poll(watched.data(), watched.size(), -1) < 0 && errno == EINTR) {
    }
    if (watched[1].revents != 0) {
      constexpr int kLargestPipe = 1 << 20;  // for a file, all the rest counts as arrived
      int arrived = 0;
      ::ioctl(number_, FIONREAD, &arrived);
      left_ = std::clamp(arrived, 0, kLargestPipe);
    }
  }
  return left_.value_or(std::numeric_limits<Index>::max());
}

Index Descriptor::read(std::span<char> bytes) {
  Index done = 0;
  while (done < std::ssize(bytes)) {
    const Index count =
        ::read(number_, &bytes[done], std::min(std::ssize(bytes) - done, allowance()));
    if (count < 0) throw InputError("cannot read {}: {}", name_, last_system_error());
    if (count == 0) break;
    done += count;
    if (left_) *left_ -= count;
  }
  return done;
}

void Descriptor::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const Index count = ::write(number_, bytes.data(), bytes.size());
    if (count < 0) {
      throw Error("cannot write {}: {}", name_,
                  errno == EPIPE ? "its reader has closed it" : last_system_error());
    }
    bytes.remove_prefix(count);
  }
}

void reserve_standard_descriptors() {
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(number, F_GETFD) < 0)
      ::open("/dev/null", number == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace tutti
