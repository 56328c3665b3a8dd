#include "data/image/false_classes.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "data/corpus/classes.h"

namespace tutti::data {
namespace {

using Words = std::set<std::string>;

Words words_of(const std::string& text, const char* separators) {
  return absl::StrSplit(text, absl::ByAnyChar(separators), absl::SkipEmpty());
}

bool names_a_split(const std::string& folder) {
  constexpr std::array kSplits{"train", "training", "trainset",   "test", "testing", "testset",
                               "val",   "valid",    "validation", "dev",  "eval"};
  const Words words = words_of(absl::AsciiStrToLower(folder), " _-.0123456789");
  return std::ranges::any_of(kSplits, [&](const char* word) { return words.contains(word); });
}

}  // namespace

std::optional<std::string> splits_as_classes(const std::vector<ImageEntry>& entries) {
  std::map<std::string, bool> has_folders;
  for (const ImageEntry& entry : entries) {
    has_folders[entry.label] |= std::ranges::count(entry.name, '/') > 1;
  }
  std::vector<std::string> splits;
  bool nested = false;
  for (const auto& [label, folders] : has_folders) {
    if (!names_a_split(label)) continue;
    splits.push_back(label);
    nested = nested || folders;
  }
  // A train is also a class.
  if (splits.size() < 2 || (!nested && splits.size() < has_folders.size())) return std::nullopt;
  return fmt::format(
      R"(would take the folders "{}" and "{}" for classes, but they look like splits; point )"
      "[data.train], [data.valid] and [data.test] each at its own",
      splits[0], splits[1]);
}

std::optional<std::string> several_labels(const std::vector<ImageEntry>& entries) {
  std::map<std::string, Words> parts;
  for (const ImageEntry& entry : entries) {
    if (!parts.contains(entry.label)) parts[entry.label] = words_of(entry.label, " ,;|+/[]'\"");
  }
  std::map<Words, Index> spellings;
  std::set<std::size_t> lengths;
  Words vocabulary;
  for (const auto& [label, words] : parts) {
    ++spellings[words];
    lengths.insert(words.size());
    vocabulary.insert(words.begin(), words.end());
  }
  // Names of classes bring new words, where lists of tags only combine them anew.
  const bool combined = lengths.size() > 1 && 2 * vocabulary.size() <= parts.size();
  const auto is_label = [&](const std::string& word) { return spellings.contains({word}); };
  // A comma may also part the names of one class, as in ImageNet's.
  const auto items_of = [](const std::string& label) {
    Words items;
    for (const std::string& item : words_of(label, ","))
      items.emplace(absl::StripAsciiWhitespace(item));
    return items;
  };
  std::map<std::string, Index> uses;
  for (const auto& part : parts) {
    for (const std::string& item : items_of(part.first)) ++uses[item];
  }
  const auto has_shared_item = [&](const std::string& label) {
    const Words items = items_of(label);
    return items.size() > 1 &&
           std::ranges::any_of(items, [&](const std::string& item) { return uses[item] > 1; });
  };
  for (const auto& [label, words] : parts) {
    if (words.size() < 2) continue;
    if (is_number(label)) continue;
    const bool listed = label.starts_with('[') || label.find_first_of("|;") != std::string::npos ||
                        has_shared_item(label);
    if (!listed && !combined && spellings[words] == 1 && !std::ranges::all_of(words, is_label)) {
      continue;
    }
    return fmt::format(
        R"(has several labels in one cell, such as "{}", but a classifier gives each image one)",
        label);
  }
  return std::nullopt;
}

}  // namespace tutti::data
