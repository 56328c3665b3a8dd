#include "data/image/image_entries.h"

#include <algorithm>

#include "core/terminal.h"
#include "data/image/table_files.h"

namespace tutti::data {
namespace {

using Entries = std::vector<ImageEntry>;

Entries from_folders(const ImageSplitOptions& options, Diagnostics& diagnostics) {
  Entries entries;
  for (ListedFile& file : list_sources(options.images, list_corpus_images, diagnostics)) {
    const std::size_t slash = file.name.find('/');
    std::string label = slash == std::string::npos ? "" : file.name.substr(0, slash);
    entries.push_back({std::move(file.name), std::move(label), std::move(file.path)});
  }
  return entries;
}

Entries from_pairs(const ImageSplitOptions& options, Diagnostics& diagnostics) {
  const std::vector<FilePair> pairs = list_pairs(options.images, options.masks, list_corpus_images,
                                                 options.pairing, options.selection, diagnostics);
  Entries entries;
  for (const FilePair& pair : pairs) {
    if (!diagnostics.attempt([&] { check_complete(pair, options.pairing); })) continue;
    entries.push_back({.name = pair.either().name,
                       .path = pair.either().path,
                       .mask_path = pair.other.value().path});
  }
  if (entries.empty() && !pairs.empty())
    diagnostics.refuse(options.where + ": no image has a mask");
  return entries;
}

Entries from_table(const LabelTable& table, const Sources& images, Diagnostics& diagnostics) {
  std::vector<std::string> bad_rows;
  std::vector<LabelledFile> rows = read_label_table(table, bad_rows);
  for (const std::string& problem : bad_rows) diagnostics.reject(problem);
  find_table_files(rows, table.file, images, diagnostics);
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

void drop_unlabelled(const std::string& where, Entries& entries, Diagnostics& diagnostics) {
  const Index count = std::ranges::count(entries, "", &ImageEntry::label);
  if (count == 0) return;
  if (diagnostics.on_error == OnError::Skip && count < std::ssize(entries)) {
    for (const ImageEntry& entry : entries) {
      if (entry.label.empty()) diagnostics.reject(entry.path + " lies outside any class folder");
    }
  } else {
    diagnostics.refuse(fmt::format(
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

Entries list_entries(const ImageSplitOptions& options, Diagnostics& diagnostics) {
  if (!options.masks.entries.empty()) return from_pairs(options, diagnostics);
  Entries entries;
  try {
    if (options.table) {
      entries = from_table(*options.table, options.images, diagnostics);
    } else if (options.labels) {
      entries = from_idx(options.images.entries.front().path, *options.labels);
    } else {
      entries = from_folders(options, diagnostics);
    }
  } catch (const InputError& error) {
    diagnostics.refuse(fmt::format("{}: {}", options.where, error.what()));
  }
  if (entries.empty()) return entries;
  options.selection.apply(
      entries, [](const ImageEntry& entry) { return entry.name; }, diagnostics);
  // Only now, so that `exclude` can leave such files out.
  drop_unlabelled(options.where, entries, diagnostics);
  return entries;
}

}  // namespace tutti::data
