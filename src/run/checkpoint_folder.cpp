#include "run/checkpoint_folder.h"

#include <cstdlib>

#include "core/error.h"
#include "core/terminal.h"
#include "weights/checksum.h"

namespace tutti::run {

Path CheckpointFolder::path_of(Index step) const {
  return folder_ / fmt::format("step-{:08}.safetensors", step);
}

std::map<Index, Path, std::greater<>> CheckpointFolder::list() const {
  std::map<Index, Path, std::greater<>> files;
  if (!exists(folder_)) return files;
  for (const Path& file : std::filesystem::directory_iterator(folder_)) {
    const std::string name = file.filename();
    const Index step = std::strtoll(name.substr(name.find('-') + 1).c_str(), nullptr, 10);
    if (file == path_of(step)) files[step] = file;
  }
  return files;
}

std::optional<CheckpointFile> CheckpointFolder::newest() const {
  const auto files = list();
  for (const auto& [step, file] : files) {
    const auto damage = weights::damage_in(file);
    if (!damage) return CheckpointFile(file);
    warn(fmt::format("the checkpoint {} is damaged: {}; looking for the one before", file.string(),
                     *damage));
  }
  if (files.empty()) return std::nullopt;
  throw InputError("every checkpoint in {} is damaged; restore one, or start a new run with --out",
                   folder_.string());
}

std::string CheckpointFolder::newest_recipe() const {
  for (const auto& [step, file] : list()) {
    if (!weights::damage_in(file)) return CheckpointFile(file).run().recipe;
  }
  return "";
}

void CheckpointFolder::rewind_to(Index step) const {
  remove_partial_files(folder_);
  for (const auto& [later, file] : list()) {
    if (later > step) rename(file, Path(file.string() + ".damaged"));
  }
}

void CheckpointFolder::keep_newest(Index count) const {
  for (const auto& entry : list()) {
    if (count-- <= 0) remove(entry.second);
  }
}

}  // namespace tutti::run
