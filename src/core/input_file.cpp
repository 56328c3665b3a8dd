#include "core/input_file.h"

#include <sys/stat.h>

#include <algorithm>

#include "core/error.h"

namespace tutti {

InputFile::InputFile(Path path) : path_(std::move(path)) {
  // First, since opening a named pipe would wait for a writer.
  std::error_code error;
  static_cast<void>(std::filesystem::file_size(path_, error));
  if (error) fail_to_read(path_, error.value());
  std::FILE* file = std::fopen(path_.c_str(), "rbe");
  if (file == nullptr) fail_to_read(path_);
  file_.reset(file, [](std::FILE* open) { std::fclose(open); });
  struct stat status {};
  if (::fstat(descriptor(), &status) != 0) fail_to_read(path_);
  size_ = status.st_size;
}

std::string InputFile::read(Range place) const {
  if (place.first >= size_) return "";
  std::string bytes(std::min(place.count, size_ - place.first), '\0');
  if (std::fseek(file_.get(), place.first, SEEK_SET) != 0 ||
      std::fread(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) {
    if (std::feof(file_.get()) == 0) fail_to_read(path_);
    throw InputError("cannot read {}: it has just shrunk", path_.string());
  }
  return bytes;
}

}  // namespace tutti
