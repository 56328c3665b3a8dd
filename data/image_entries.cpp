#include "data/image_entries.h"

#include <algorithm>

#include "core/terminal.h"
#include "data/classes.h"
#include "data/pairing.h"

namespace tutti {
namespace {

using Entries = std::vector<ImageEntry>;

Entries from_folders(const ImageSplitOptions& options, Remarks& remarks) {
  Entries entries;
  for (ListedFile& file : list_sources(options.images, list_images, remarks)) {
    const std::size_t slash = file.name.find('/');
    std::string label = slash == std::string::npos ? "" : composed(file.name.substr(0, slash));
    entries.push_back({std::move(file.name), std::move(label), std::move(file.path)});
  }
  return entries;
}

Entries from_pairs(const ImageSplitOptions& options, Remarks& remarks) {
  const std::vector<FilePair> pairs =
      list_pairs(options.images, options.masks, list_images, options.selection, remarks);
  Entries entries;
  for (const FilePair& pair : pairs) {
    if (!remarks.attempt([&] { check_complete(pair, "images", "masks"); })) continue;
    entries.push_back({.name = pair.either().name,
                       .path = pair.either().path,
                       .mask_path = pair.other.value().path});
  }
  if (entries.empty() && !pairs.empty()) remarks.refuse(options.where + ": no image has a mask");
  return entries;
}

Entries from_table(const LabelTable& table, Remarks& remarks) {
  std::vector<std::string> bad_rows;
  std::vector<LabelledFile> rows = read_label_table(table, bad_rows);
  for (const std::string& problem : bad_rows) remarks.reject(problem);
  Entries entries;
  entries.reserve(rows.size());
  for (LabelledFile& row : rows) {
    entries.push_back({std::move(row.file.name), std::move(row.label), std::move(row.file.path)});
  }
  return entries;
}

Entries from_idx(const std::string& images, const Path& labels_file) {
  const auto pack = std::make_shared<const IdxImages>(images);
  const std::vector<std::uint8_t> labels = read_idx_labels(labels_file);
  if (std::ssize(labels) != pack->count()) {
    throw InputError("{} has {} but {} has {}; are they from one split?", images,
                     counted(pack->count(), "image"), labels_file.string(),
                     counted(std::ssize(labels), "label"));
  }
  Entries entries(pack->count());
  for (Index i = 0; i < pack->count(); ++i) {
    entries[i] = {std::to_string(i), std::to_string(labels[i]), images, "", pack, i};
  }
  return entries;
}

void drop_unlabelled(const std::string& where, Entries& entries, Remarks& remarks) {
  const Index count = std::ranges::count(entries, "", &ImageEntry::label);
  if (count == 0) return;
  if (remarks.on_error == OnError::Skip && count < std::ssize(entries)) {
    for (const ImageEntry& entry : entries) {
      if (entry.label.empty()) remarks.reject(entry.path + " lies outside any class folder");
    }
  } else {
    remarks.refuse(fmt::format(
        R"({} has {} outside any class folder, such as {}; give each class a folder, or )"
        R"(use "table", or add "labels" for an IDX file)",
        where, counted(count, "file"), std::ranges::find(entries, "", &ImageEntry::label)->path));
  }
  std::erase_if(entries, [](const ImageEntry& entry) { return entry.label.empty(); });
}

}  // namespace

Picture ImageEntry::read(Index channels, const MaskCoding& coding) const {
  if (pack) return {pack->image(position, channels)};
  Picture picture = read_picture(path, mask_path, channels, coding);
  version.check(path);
  mask_version.check(mask_path);
  return picture;
}

std::string ImageEntry::place() const {
  return pack ? fmt::format("image {} of {}", position, path) : path;
}

std::string ImageEntry::origin() const {
  return mask_path.empty() ? place() : fmt::format("{} and {}", path, mask_path);
}

Entries list_entries(const ImageSplitOptions& options, Remarks& remarks) {
  if (!options.masks.entries.empty()) return from_pairs(options, remarks);
  Entries entries;
  try {
    if (options.table) {
      entries = from_table(*options.table, remarks);
    } else if (options.labels) {
      entries = from_idx(options.images.entries.front(), *options.labels);
    } else {
      entries = from_folders(options, remarks);
    }
  } catch (const InputError& error) {
    remarks.refuse(fmt::format("{}: {}", options.where, error.what()));
  }
  if (entries.empty()) return entries;
  options.selection.apply(
      entries, [](const ImageEntry& entry) { return entry.name; }, remarks);
  // Only now, so that `exclude` can leave such files out.
  drop_unlabelled(options.where, entries, remarks);
  return entries;
}

}  // namespace tutti
