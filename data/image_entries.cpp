#include "data/image_entries.h"

#include <algorithm>

#include "core/error.h"
#include "core/terminal.h"
#include "data/pairing.h"

namespace tutti {
namespace {

std::vector<ListedFile> list(const Sources& sources, std::vector<std::string>& problems) {
  std::vector<ListedFile> files;
  for (const std::string& entry : sources.entries) {
    try {
      std::ranges::move(list_images(entry), std::back_inserter(files));
    } catch (const InputError& error) {
      problems.push_back(fmt::format("{}: {}", sources.where, error.what()));
    }
  }
  return files;
}

/// Without a label where a file lies in no class folder.
void add_folders(const ImageSplitOptions& options, ImageEntries& found) {
  for (const ListedFile& file : list(options.images, found.problems)) {
    const std::size_t slash = file.name.find('/');
    found.entries.push_back(
        {file.name, slash == std::string::npos ? "" : file.name.substr(0, slash), file.path});
  }
}

/// With an empty path where a partner is missing.
void add_pairs(const ImageSplitOptions& options, ImageEntries& found) {
  const std::vector<ListedFile> images = list(options.images, found.problems);
  const std::vector<ListedFile> masks = list(options.masks, found.problems);
  // With a folder missing, every file would be reported as lacking its partner.
  if (!found.problems.empty()) return;
  for (const FilePair& pair : pair_by_name(images, masks)) {
    found.entries.push_back({.name = pair.either().name,
                             .path = pair.reference ? pair.reference->path : "",
                             .mask_path = pair.other ? pair.other->path : ""});
  }
}

void add_table(const LabelTable& table, ImageEntries& found) {
  for (const LabelledFile& row : read_label_table(table, found.problems)) {
    found.entries.push_back({row.file.name, row.label, row.file.path});
  }
}

void add_idx(const std::string& images, const Path& labels_file, ImageEntries& found) {
  const auto pack = std::make_shared<const IdxImages>(images);
  const std::vector<std::uint8_t> labels = read_idx_labels(labels_file);
  if (std::ssize(labels) != pack->count()) {
    throw InputError("{} has {} but {} has {}; are they from one split?", images,
                     counted(pack->count(), "image"), labels_file.string(),
                     counted(std::ssize(labels), "label"));
  }
  for (Index i = 0; i < pack->count(); ++i) {
    found.entries.push_back({std::to_string(i), std::to_string(labels[i]), images, "", pack, i});
  }
}

void drop_unpaired(ImageEntries& found) {
  std::erase_if(found.entries, [&](const ImageEntry& entry) {
    if (!entry.path.empty() && !entry.mask_path.empty()) return false;
    found.problems.push_back(fmt::format(
        "{} has no partner named {}.* in {}", entry.path + entry.mask_path,
        Path(entry.name).replace_extension().string(), entry.path.empty() ? "images" : "masks"));
    return true;
  });
}

void drop_unlabelled(const std::string& where, ImageEntries& found) {
  const auto first = std::ranges::find(found.entries, "", &ImageEntry::label);
  if (first == found.entries.end()) return;
  const std::string path = first->path;
  const auto count = std::erase_if(found.entries, [](const auto& e) { return e.label.empty(); });
  found.problems.push_back(
      fmt::format(R"({} has {} outside any class folder, such as {}; give each class a folder, or )"
                  R"(use "table", or add "labels" for an IDX file)",
                  where, counted(static_cast<Index>(count), "file"), path));
}

}  // namespace

Picture ImageEntry::read(Index channels, const MaskCoding& coding) const {
  return pack ? Picture{pack->image(position, channels)}
              : read_picture(path, mask_path, channels, coding);
}

std::string ImageEntry::origin() const {
  if (pack) return fmt::format("image {} of {}", position, path);
  return mask_path.empty() ? path : fmt::format("{} and {}", path, mask_path);
}

ImageEntries list_entries(const ImageSplitOptions& options) {
  const bool paired = !options.masks.entries.empty();
  ImageEntries found;
  try {
    if (paired) {
      add_pairs(options, found);
    } else if (options.table) {
      add_table(*options.table, found);
    } else if (options.labels) {
      add_idx(options.images.entries.front(), *options.labels, found);
    } else {
      add_folders(options, found);
    }
  } catch (const InputError& error) {
    found.problems.push_back(fmt::format("{}: {}", options.where, error.what()));
  }
  if (found.entries.empty()) return found;
  options.selection.apply(
      found.entries, [](const ImageEntry& e) { return e.name; }, found);
  // Only now, so that `exclude` can leave such files out.
  if (paired) {
    drop_unpaired(found);
  } else {
    drop_unlabelled(options.where, found);
  }
  return found;
}

}  // namespace tutti
