// Remembers what reading a file found, so that a corpus is decoded once and not at every start.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/file_version.h"
#include "core/files.h"

namespace tutti::data {

/// Of tutti's in the user's cache; empty if there is none.
Path cache_folder(const char* name);

class FileIndex {
 public:
  /// Whatever the caller wants to keep of a file.
  using Facts = std::vector<Index>;

  /// Facts and their version, or a problem.
  struct Finding {
    Facts facts;
    std::string problem;
    FileVersion version;
  };

  enum class Use { Trust, Renew };

  /// Keeps nothing on the disk.
  FileIndex() = default;
  FileIndex(Path folder, Use use) : folder_(std::move(folder)), use_(use) {}
  /// In the user's cache folder.
  static FileIndex cached(Use use = Use::Trust);

  /// Calls `examine`, from several threads, on the files that are new or changed; an InputError of
  /// its becomes a problem, which is never remembered. `kind` tells one `examine` from another.
  std::vector<Finding> find(std::span<const std::string> paths, std::string_view kind,
                            const std::function<Facts(const Path&)>& examine);

  /// The same for what follows from files that have been found. Each of `paths` has a hash of all
  /// the `contents` that its facts depend on. `examine` gets its number, and may throw.
  std::vector<Facts> derive(std::span<const std::string> paths,
                            std::span<const std::uint64_t> contents, std::string_view kind,
                            const std::function<Facts(Index)>& examine);

  /// Of a file that `find` has seen with that stamp.
  std::optional<std::uint64_t> content_hash(const std::string& path, std::uint64_t stamp) const;

  /// For another process, which then need not read the same files.
  std::string bytes() const;
  /// Passes over bytes that are damaged, or of another version.
  void add(std::string_view bytes);

 private:
  struct Record {
    std::uint64_t stamp = 0;
    std::uint64_t content = 0;
    std::uint64_t kind = 0;
    Facts facts;
  };
  /// By a hash of the path.
  using Records = std::unordered_map<std::uint64_t, Record>;

  std::vector<Finding> find_distinct(std::span<const std::string> paths, std::string_view kind,
                                     const std::function<Facts(const Path&)>& examine);
  static std::string encode(const Records& records);
  static Records decode(std::string_view bytes);
  const Record* known(const Records& saved, std::uint64_t path, const Record& wanted) const;
  Path file_for(std::span<const std::string> paths, std::string_view kind) const;
  Records load(const Path& file) const;
  void save(const Path& file, const Records& records);

  Path folder_;
  Use use_ = Use::Trust;
  Records records_;
};

}  // namespace tutti::data
