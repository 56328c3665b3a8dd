#include "core/input_file.h"

#include <algorithm>

#include "core/error.h"

namespace tutti {

InputFile::InputFile(Path path) : path_(std::move(path)) {
  // First, since opening a named pipe would wait for a writer.
  std::error_code error;
  size_ = static_cast<Index>(std::filesystem::file_size(path_, error));
  if (error) throw InputError("cannot read {}: {}", path_.string(), error.message());
  std::FILE* file = std::fopen(path_.c_str(), "rbe");
  if (file == nullptr) throw InputError("cannot read {}: {}", path_.string(), last_system_error());
  file_.reset(file, [](std::FILE* open) { std::fclose(open); });
}

std::string InputFile::read(Range place) const {
  if (place.first >= size_) return "";
  std::string bytes(std::min(place.count, size_ - place.first), '\0');
  if (std::fseek(file_.get(), place.first, SEEK_SET) != 0 ||
      std::fread(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) {
    throw InputError("cannot read {}: {}", path_.string(),
                     std::feof(file_.get()) != 0 ? "it has just shrunk" : last_system_error());
  }
  return bytes;
}

}  // namespace tutti
