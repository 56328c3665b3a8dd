#include "data/corpus/file_index.h"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "core/error.h"
#include "core/heartbeat.h"
#include "core/parallel.h"
#include "core/random.h"
#include "core/terminal.h"

namespace tutti::data {
namespace {

/// Raise it when a reader changes what it finds or refuses.
constexpr std::uint64_t kIndexVersion = 3;
constexpr std::size_t kRecordWords = 5;

std::string_view bytes_of_words(std::span<const std::uint64_t> words) {
  return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

/// So that recipes with the same data share an index.
std::string_view shared_folder(std::span<const std::string> paths) {
  std::string_view start = paths.front();
  for (const std::string& path : paths) {
    start = start.substr(0, std::ranges::mismatch(start, path).in1 - start.begin());
  }
  return start.substr(0, start.rfind('/'));
}

/// Says now and then how far a long first reading has come.
class SlowReading {
 public:
  SlowReading(std::string_view folder, Index files) : folder_(folder), files_(files) {}

  void count_one() {
    const Index done = ++done_;
    const Index seconds = (std::chrono::steady_clock::now() - start_) / std::chrono::seconds(1);
    Index due = due_;
    if (seconds < due || !due_.compare_exchange_strong(due, seconds + std::min<Index>(due, 60))) {
      return;
    }
    notice(fmt::format("indexing {}: {} of {} files", folder_, done, files_));
  }

 private:
  std::string_view folder_;
  Index files_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::atomic<Index> done_ = 0;
  std::atomic<Index> due_ = 5;
};

}  // namespace

Path cache_folder(const char* name) {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache != nullptr && *cache != '\0') return Path(cache) / "tutti" / name;
  return home != nullptr ? Path(home) / ".cache/tutti" / name : Path();
}

FileIndex FileIndex::cached(Use use) { return {cache_folder("index"), use}; }

std::vector<FileIndex::Finding> FileIndex::find(std::span<const std::string> paths,
                                                std::string_view kind,
                                                const std::function<Facts(const Path&)>& examine) {
  // A recording may have many segments.
  std::unordered_map<std::string_view, std::size_t> places;
  std::vector<std::string> distinct;
  for (const std::string& path : paths) {
    if (places.emplace(path, distinct.size()).second) distinct.push_back(path);
  }
  std::vector<Finding> found = find_distinct(distinct, kind, examine);
  if (distinct.size() == paths.size()) return found;
  std::vector<Finding> findings(paths.size());
  std::ranges::transform(paths, findings.begin(),
                         [&](const std::string& path) { return found[places.at(path)]; });
  return findings;
}

std::vector<FileIndex::Finding> FileIndex::find_distinct(
    std::span<const std::string> paths, std::string_view kind,
    const std::function<Facts(const Path&)>& examine) {
  if (paths.empty()) return {};
  now_doing("indexing the data");
  const Path file = file_for(paths, kind);
  Records saved = load(file);
  std::vector<Finding> findings(paths.size());
  std::vector<Record> records(paths.size());
  std::atomic<bool> news = false;
  SlowReading progress(shared_folder(paths), std::ssize(paths));
  for_each_in_parallel(std::ssize(paths), [&](Index i) {
    try {
      // The stamp comes first, so a file that changes meanwhile is read again next time.
      Record record{.stamp = stamp_of(paths[i]), .kind = stable_hash(kind)};
      if (const Record* old = known(saved, stable_hash(paths[i]), record)) {
        record = *old;
      } else {
        record.content = content_hash_of(InputFile(paths[i]));
        record.facts = examine(paths[i]);
        news = true;
      }
      findings[i].facts = record.facts;
      findings[i].version = {record.content, record.stamp};
      records[i] = std::move(record);
    } catch (const InputError& error) {
      findings[i].problem = error.what();
    }
    progress.count_one();
  });

  for (std::size_t i = 0; i < paths.size(); ++i) {
    const std::uint64_t key = stable_hash(paths[i]);
    if (!findings[i].problem.empty()) {
      news = saved.erase(key) > 0 || news;
      continue;
    }
    saved[key] = records[i];
    records_[key] = std::move(records[i]);
  }
  if (news) save(file, saved);
  return findings;
}

std::vector<FileIndex::Facts> FileIndex::derive(std::span<const std::string> paths,
                                                std::span<const std::uint64_t> contents,
                                                std::string_view kind,
                                                const std::function<Facts(Index)>& examine) {
  if (paths.empty()) return {};
  const Path file = file_for(paths, kind);
  Records saved = load(file);
  const auto key_of = [&](Index i) { return stable_hash(fmt::format("{} {}", kind, paths[i])); };
  const auto wanted = [&](Index i) {
    return Record{.stamp = contents[i], .kind = stable_hash(kind)};
  };
  std::vector<Facts> facts(paths.size());
  std::atomic<bool> news = false;
  SlowReading progress(shared_folder(paths), std::ssize(paths));
  for_each_in_parallel(std::ssize(paths), [&](Index i) {
    const Record* old = known(saved, key_of(i), wanted(i));
    facts[i] = old != nullptr ? old->facts : examine(i);
    if (old == nullptr) news = true;
    progress.count_one();
    beat();
  });
  for (Index i = 0; i < std::ssize(paths); ++i) {
    Record record = wanted(i);
    record.facts = facts[i];
    saved[key_of(i)] = records_[key_of(i)] = record;
  }
  if (news) save(file, saved);
  return facts;
}

Path FileIndex::file_for(std::span<const std::string> paths, std::string_view kind) const {
  const std::string name = fmt::format("{} {}", kind, shared_folder(paths));
  return folder_ / fmt::format("{:016x}", stable_hash(name));
}

FileIndex::Records FileIndex::load(const Path& file) const {
  std::error_code absent;
  if (folder_.empty() || !is_regular_file(file, absent)) return {};
  try {
    return decode(read_file(file, Index{1} << 36));
  } catch (const InputError&) {
    // The files are read again, and `save` reports what is wrong with the folder.
    return {};
  }
}

const FileIndex::Record* FileIndex::known(const Records& saved, std::uint64_t path,
                                          const Record& wanted) const {
  for (const Records* records : {&records_, &saved}) {
    if (records == &saved && use_ == Use::Renew) break;
    const auto found = records->find(path);
    if (found == records->end()) continue;
    if (found->second.stamp == wanted.stamp && found->second.kind == wanted.kind) {
      return &found->second;
    }
  }
  return nullptr;
}

void FileIndex::save(const Path& file, const Records& records) {
  if (folder_.empty()) return;
  try {
    write_file(file, encode(records));
  } catch (const std::runtime_error& error) {
    warn(
        fmt::format("the next start will read all files again, unless XDG_CACHE_HOME names a "
                    "folder for their index: {}",
                    error.what()));
    folder_.clear();
  }
}

std::optional<std::uint64_t> FileIndex::content_hash(const std::string& path,
                                                     std::uint64_t stamp) const {
  const auto found = records_.find(stable_hash(path));
  if (found == records_.end() || found->second.stamp != stamp) return std::nullopt;
  return found->second.content;
}

std::string FileIndex::bytes() const { return encode(records_); }

void FileIndex::add(std::string_view bytes) { records_.merge(decode(bytes)); }

// Words of 64 bits: the version, the records, and a hash of all that.
std::string FileIndex::encode(const Records& records) {
  std::vector<std::uint64_t> words{kIndexVersion};
  for (const auto& [path, record] : records) {
    words.insert(words.end(),
                 {path, record.stamp, record.content, record.kind, record.facts.size()});
    words.insert(words.end(), record.facts.begin(), record.facts.end());
  }
  words.push_back(stable_hash(bytes_of_words(words)));
  return std::string(bytes_of_words(words));
}

FileIndex::Records FileIndex::decode(std::string_view bytes) {
  std::vector<std::uint64_t> words(bytes.size() / sizeof(std::uint64_t));
  if (words.size() < 2) return {};
  std::memcpy(words.data(), bytes.data(), std::span(words).size_bytes());
  std::span<const std::uint64_t> rest = std::span(words).first(words.size() - 1);
  if (words.front() != kIndexVersion || words.back() != stable_hash(bytes_of_words(rest)))
    return {};
  Records records;
  for (rest = rest.subspan(1);
       rest.size() >= kRecordWords && rest[4] <= rest.size() - kRecordWords;) {
    const auto facts = rest.subspan(kRecordWords, rest[4]);
    records[rest[0]] = {rest[1], rest[2], rest[3], {facts.begin(), facts.end()}};
    rest = rest.subspan(kRecordWords + facts.size());
  }
  return records;
}

}  // namespace tutti::data
