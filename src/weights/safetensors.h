// The safetensors format: a length, a JSON header, and the tensors' bytes.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/files.h"
#include "core/shape.h"

namespace tutti::weights {

constexpr Index kMaxHeaderBytes = Index{16} << 20;

using Metadata = std::map<std::string, std::string>;

struct NamedTensor {
  std::string name;
  Shape shape;
  std::vector<float> values;
};

/// Equal arguments give equal bytes.
std::string encode_safetensors(const std::vector<NamedTensor>& tensors, const Metadata& metadata);

/// Every failure is an InputError that names the file.
class SafetensorsReader {
 public:
  struct Entry {
    std::string type;
    Shape shape;
    /// Bytes of the file.
    Range place;
  };

  /// Reads and checks the header. The path may name a built-in model.
  explicit SafetensorsReader(Path path);

  const Path& path() const { return path_; }
  const Metadata& metadata() const { return metadata_; }
  const std::map<std::string, Entry>& entries() const { return entries_; }

  /// Refuses a tensor that is not of floats, or whose bytes do not fit its shape.
  void check_size(const std::string& name) const;
  /// Converts from F16, BF16, F32 or F64.
  std::vector<float> read(const std::string& name) const;

 private:
  std::string read_bytes(Range place) const;
  void parse_header(const std::string& header, Range data);
  [[noreturn]] void fail(std::string_view problem) const;

  Path path_;
  Metadata metadata_;
  std::map<std::string, Entry> entries_;
};

}  // namespace tutti::weights
