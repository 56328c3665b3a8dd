#include "core/descriptor.h"

#include <unistd.h>

#include <cerrno>
#include <utility>

#include "core/error.h"

namespace tutti {

Descriptor::Descriptor(int number, std::string name) : number_(number), name_(std::move(name)) {
  if (number < 0) throw InputError("cannot open {}: {}", name_, last_system_error());
}

Descriptor::Descriptor(Descriptor&& other) noexcept
    : number_(std::exchange(other.number_, -1)), name_(std::move(other.name_)) {}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

Index Descriptor::read(std::span<char> bytes) const {
  Index done = 0;
  while (done < std::ssize(bytes)) {
    const Index count = ::read(number_, &bytes[done], bytes.size() - done);
    if (count < 0) throw InputError("cannot read {}: {}", name_, last_system_error());
    if (count == 0) break;
    done += count;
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

}  // namespace tutti
