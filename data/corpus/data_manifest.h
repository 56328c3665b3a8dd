// A fingerprint of the contents of a run's data, and the list of files that it comes from.
#pragma once

#include <cstdint>

#include "data/corpus/file_index.h"

namespace tutti::data {

/// Something that training reads.
struct DataFile {
  /// Stays the same when the data moves, such as "train/clean/p232_001".
  std::string name;
  /// Empty where the name says it all, as for a label.
  std::string path;
};

class DataManifest {
 public:
  /// About what it takes in memory, with its text.
  static constexpr Index kBytesPerFile = 600;

  DataManifest() = default;
  /// Reads each file, unless `index` or `known` has it with the same path, size and times of
  /// change.
  DataManifest(const std::vector<DataFile>& files, const DataManifest& known,
               const FileIndex& index = {});

  /// Text that is not a manifest gives an empty one: it is only a cache.
  static DataManifest from_text(const std::string& text);
  std::string text() const;

  /// Of names, order and contents, and of nothing else.
  std::string fingerprint() const;

  /// Such as "train/clean/a has other contents (/data/a.wav)".
  std::string changes_since(const DataManifest& earlier) const;

 private:
  struct Entry {
    DataFile file;
    std::uint64_t stamp = 0;
    std::uint64_t content = 0;
  };

  std::vector<Entry> entries_;
};

}  // namespace tutti::data
