// An open file or pipe, without a buffer.
#pragma once

#include <span>

#include "core/files.h"

namespace tutti {

class Descriptor {
 public:
  /// Owns `number`, which may be the -1 of a call that has just failed: that is an InputError.
  /// `name` is for messages.
  Descriptor(int number, std::string name);
  ~Descriptor();
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(const Descriptor&) = delete;

  int number() const { return number_; }
  const std::string& name() const { return name_; }

  /// Waits until `bytes` is full or the input has ended, and returns how many there are.
  Index read(std::span<char> bytes) const;
  void write(std::string_view bytes) const;

 private:
  int number_;
  std::string name_;
};

}  // namespace tutti
