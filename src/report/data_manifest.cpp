#include "report/data_manifest.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <fstream>
#include <future>
#include <map>
#include <unordered_map>

#include "core/error.h"
#include "core/heartbeat.h"
#include "core/terminal.h"
#include "report/json.h"

namespace tutti {
namespace {

constexpr int kFormatVersion = 1;
/// Reading waits on the disk more than on the cores.
constexpr std::size_t kReaders = 8;

std::uint64_t stamp_of(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) {
    throw InputError("cannot read {}: {}", path, last_system_error());
  }
  return stable_hash(fmt::format("{} {}.{} {}.{} {}", status.st_size, status.st_mtim.tv_sec,
                                 status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                                 status.st_ctim.tv_nsec, path));
}

std::uint64_t content_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string piece(std::size_t{1} << 16U, '\0');
  std::uint64_t hash = 0;
  while (file.read(piece.data(), std::ssize(piece)).gcount() > 0) {
    const std::string_view bytes(piece.data(), file.gcount());
    hash = stable_hash(fmt::format("{} {}", hash, stable_hash(bytes)));
    beat();
  }
  if (!file.eof()) throw InputError("cannot read {}: {}", path, last_system_error());
  return hash;
}

/// As it reads back from JSON, which cannot hold bytes that are not UTF-8.
std::string as_saved(const std::string& name) {
  return Json::parse(to_text(name, -1)).get<std::string>();
}

}  // namespace

DataManifest::DataManifest(const std::vector<DataFile>& files, const DataManifest& known)
    : entries_(files.size()) {
  std::unordered_map<std::uint64_t, std::uint64_t> cached;
  for (const Entry& entry : known.entries_) cached[entry.stamp] = entry.content;
  const auto read_share = [&, heartbeat = Beating::current()](std::size_t first) {
    const Beating beating(heartbeat);
    for (std::size_t i = first; i < files.size(); i += kReaders) {
      Entry& entry = entries_[i] = {files[i]};
      if (entry.file.path.empty()) continue;
      entry.stamp = stamp_of(entry.file.path);
      const auto found = cached.find(entry.stamp);
      entry.content = found != cached.end() ? found->second : content_of(entry.file.path);
      beat();
    }
  };
  now_doing("taking the fingerprint of the data");
  std::vector<std::future<void>> readers(kReaders);
  for (std::size_t i = 0; i < kReaders; ++i)
    readers[i] = std::async(std::launch::async, read_share, i);
  for (std::future<void>& reader : readers) reader.get();
}

DataManifest DataManifest::from_text(const std::string& text) {
  DataManifest manifest;
  try {
    const Json json = Json::parse(text);
    for (const Json& row : json.at("files")) {
      manifest.entries_.push_back({{row.at(0).get<std::string>()}, row.at(1), row.at(2)});
    }
  } catch (const Json::exception&) {
    return {};
  }
  return manifest;
}

std::string DataManifest::text() const {
  Json files = Json::array();
  for (const auto& [file, stamp, content] : entries_) files.push_back({file.name, stamp, content});
  return to_text({{"format_version", kFormatVersion}, {"files", std::move(files)}}, -1);
}

std::string DataManifest::fingerprint() const {
  std::uint64_t hash = 0;
  for (const Entry& entry : entries_) {
    hash = stable_hash(fmt::format("{} {} {}", hash, entry.content, entry.file.name));
  }
  return fmt::format("{:016x}", hash);
}

std::string DataManifest::changes_since(const DataManifest& earlier) const {
  if (earlier.entries_.empty()) return "the list that would say how is missing";
  std::multimap<std::string, std::uint64_t> before;
  for (const Entry& entry : earlier.entries_) before.emplace(entry.file.name, entry.content);
  std::vector<std::string> changes;
  for (const auto& [file, stamp, content] : entries_) {
    const std::string name = as_saved(file.name);
    const std::string place = file.path.empty() ? "" : " (" + file.path + ")";
    const auto old = before.lower_bound(name);
    if (old == before.end() || old->first != name) {
      changes.push_back(fmt::format("{} is new{}", name, place));
      continue;
    }
    if (old->second != content)
      changes.push_back(fmt::format("{} has other contents{}", name, place));
    before.erase(old);
  }
  for (const auto& entry : before) changes.push_back(entry.first + " is gone");
  if (changes.empty()) return "its files come in another order";
  constexpr Index kShown = 3;
  if (const Index more = std::ssize(changes) - kShown; more > 0) {
    changes.resize(kShown);
    changes.push_back("and " + counted(more, "more change"));
  }
  return fmt::format("{}", fmt::join(changes, "; "));
}

}  // namespace tutti
