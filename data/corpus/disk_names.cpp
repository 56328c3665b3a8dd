#include "data/corpus/disk_names.h"

#include <algorithm>

#include "core/text.h"

namespace tutti::data {

std::string DiskNames::find(std::string path) {
  const auto is_ascii = [](unsigned char byte) { return byte < 0x80; };
  std::error_code ignored;
  if (std::ranges::all_of(path, is_ascii) || exists(Path(path), ignored)) return path;
  Path found;
  for (const Path& part : Path(path)) {
    if (exists(found / part, ignored)) {
      found /= part;
      continue;
    }
    const auto [folder, unread] = folders_.try_emplace(found);
    if (unread) {
      for (const auto& entry : std::filesystem::directory_iterator(found / ".", ignored)) {
        folder->second.emplace(composed(entry.path().filename()), entry.path().filename());
      }
    }
    const auto stored = folder->second.find(composed(part));
    if (stored == folder->second.end()) return path;
    found /= stored->second;
  }
  return found;
}

}  // namespace tutti::data
