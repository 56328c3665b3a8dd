// Matches two lists of files by relative name without extension.
#pragma once

#include <optional>

#include "data/corpus/listing.h"
#include "data/corpus/selection.h"
#include "data/corpus/sources.h"

namespace tutti::data {

/// At least one side is there.
struct FilePair {
  std::optional<ListedFile> reference;
  std::optional<ListedFile> other;
  bool repeats_a_name = false;

  const ListedFile& either() const { return reference ? *reference : other.value(); }
};

/// Sorted by name. A name that comes from several sources is paired in the order of the sources.
std::vector<FilePair> pair_by_name(const std::vector<ListedFile>& references,
                                   const std::vector<ListedFile>& others);

using Lister = std::vector<ListedFile> (*)(const Path&);

/// The files of all entries, in their order. An entry without files is refused.
std::vector<ListedFile> list_sources(const Sources& sources, Lister list, Diagnostics& diagnostics);

/// Those that `selection` takes. `others` may have no entries.
std::vector<FilePair> list_pairs(const Sources& references, const Sources& others, Lister list,
                                 const Selection& selection, Diagnostics& diagnostics);

/// Throws an InputError if a side is missing. The sides are named as the user knows them.
void check_complete(const FilePair& pair, std::string_view reference_side,
                    std::string_view other_side);

}  // namespace tutti::data
