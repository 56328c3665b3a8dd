#include "data/corpus/data_manifest.h"

#include <fmt/ranges.h>

#include <map>
#include <unordered_map>

#include "core/heartbeat.h"
#include "core/json.h"
#include "core/parallel.h"
#include "core/random.h"
#include "core/terminal.h"

namespace tutti::data {
namespace {

constexpr int kFormatVersion = 1;

}  // namespace

DataManifest::DataManifest(const std::vector<DataFile>& files, const DataManifest& known,
                           const FileIndex& index)
    : entries_(files.size()) {
  std::unordered_map<std::uint64_t, std::uint64_t> cached;
  for (const Entry& entry : known.entries_) cached[entry.stamp] = entry.content;
  now_doing("taking the fingerprint of the data");
  for_each_in_parallel(std::ssize(files), [&](Index i) {
    Entry& entry = entries_[i] = {files[i]};
    const std::string& path = entry.file.path;
    if (path.empty()) return;
    entry.stamp = stamp_of(path);
    if (const auto indexed = index.content_hash(path, entry.stamp)) {
      entry.content = *indexed;
    } else {
      const auto found = cached.find(entry.stamp);
      entry.content = found != cached.end() ? found->second : content_hash_of(InputFile(path));
    }
  });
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
  for (const auto& [file, stamp, content] : entries_)
    files.push_back({valid_utf8(file.name), stamp, content});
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
    const std::string name = valid_utf8(file.name);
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

}  // namespace tutti::data
