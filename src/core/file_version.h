// Tells whether a file still holds what it held.
#pragma once

#include <atomic>
#include <cstdint>

#include "core/input_file.h"

namespace tutti {

/// Of the path, size and times of change. Throws an InputError unless it is a regular file.
std::uint64_t stamp_of(const std::string& path);
/// Of the bytes.
std::uint64_t content_hash_of(const InputFile& file);

class FileVersion {
 public:
  /// Of a file whose version was never taken.
  FileVersion() = default;
  FileVersion(std::uint64_t content, std::uint64_t stamp) : content_(content), stamp_(stamp) {}
  FileVersion(const FileVersion& other) : FileVersion(other.content_, other.stamp_) {}
  FileVersion& operator=(const FileVersion& other);

  /// Throws an InputError if the content is another. Call it after reading, from any thread.
  void check(const std::string& path) const;

 private:
  std::uint64_t content_ = 0;
  /// Follows the file through changes that leave its content alone.
  mutable std::atomic<std::uint64_t> stamp_ = 0;
};

}  // namespace tutti
