// An open file or pipe, without a buffer.
#pragma once

#include <optional>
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

  /// Once `event` is readable, the input ends after what has arrived by then.
  void end_at(int event) { event_ = event; }

  /// Waits until `bytes` is full or the input has ended, and returns how many there are.
  Index read(std::span<char> bytes);
  void write(std::string_view bytes) const;

 private:
  /// Waits for input, and says how much of it may be read.
  Index allowance();

  int number_;
  std::string name_;
  int event_ = -1;
  /// Once the event has come.
  std::optional<Index> left_;
};

/// Fills any of the descriptors 0 to 2 that is closed, or the next file to be opened would get what
/// is printed. Using it still fails.
void reserve_standard_descriptors();

}  // namespace tutti
