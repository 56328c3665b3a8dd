#include "data/corpus/pairing.h"

#include <array>
#include <map>

#include "core/error.h"

namespace tutti::data {

std::vector<FilePair> pair_by_name(const std::vector<ListedFile>& references,
                                   const std::vector<ListedFile>& others) {
  std::map<std::string, std::array<std::vector<const ListedFile*>, 2>> by_stem;
  for (const ListedFile& file : references) by_stem[file.stem()][0].push_back(&file);
  for (const ListedFile& file : others) by_stem[file.stem()][1].push_back(&file);

  std::vector<FilePair> pairs;
  for (const auto& [stem, sides] : by_stem) {
    for (std::size_t i = 0; i < std::max(sides[0].size(), sides[1].size()); ++i) {
      FilePair& pair = pairs.emplace_back();
      pair.repeats_a_name = i > 0;
      if (i < sides[0].size()) pair.reference = *sides[0][i];
      if (i < sides[1].size()) pair.other = *sides[1][i];
    }
  }
  return pairs;
}

std::vector<ListedFile> list_sources(const Sources& sources, Lister list,
                                     Diagnostics& diagnostics) {
  std::vector<ListedFile> files;
  for (Index entry = 0; entry < std::ssize(sources.entries); ++entry) {
    try {
      for (ListedFile& file : list(sources.entries[entry])) {
        files.emplace_back(std::move(file)).entry = entry;
      }
    } catch (const InputError& error) {
      diagnostics.refuse(fmt::format("{}: {}", sources.where, error.what()));
    }
  }
  return files;
}

std::vector<FilePair> list_pairs(const Sources& references, const Sources& others, Lister list,
                                 const Selection& selection, Diagnostics& diagnostics) {
  const std::size_t problems = diagnostics.problems.size();
  const std::vector<ListedFile> first = list_sources(references, list, diagnostics);
  std::vector<FilePair> pairs = pair_by_name(first, list_sources(others, list, diagnostics));
  // With a folder missing, every file would be reported as lacking its partner.
  if (pairs.empty() || (!others.entries.empty() && diagnostics.problems.size() > problems))
    return {};
  selection.apply(
      pairs, [](const FilePair& pair) { return pair.either().name; }, diagnostics);
  return pairs;
}

void check_complete(const FilePair& pair, std::string_view reference_side,
                    std::string_view other_side) {
  if (pair.reference && pair.other) return;
  throw InputError("{} has no partner named {}.* in {}{}", pair.either().path, pair.either().stem(),
                   pair.reference ? other_side : reference_side,
                   pair.repeats_a_name ? " of its own, since another file has that name too" : "");
}

}  // namespace tutti::data
