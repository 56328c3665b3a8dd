// Matches two lists of files: by name without extension, by a part of that, or by a manifest's row.
#pragma once

#include <optional>

#include "data/corpus/listing.h"
#include "data/corpus/selection.h"
#include "data/corpus/sources.h"

namespace tutti::data {

struct PairRule {
  /// `pair_by`: the part of a name that partners share.
  std::optional<NamePattern> key;
  /// Whether, under that, one reference may serve several files, as for speech at several SNRs.
  bool shares_references = false;
  /// For messages: the two sides and the pattern, as the user knows them.
  std::string reference_side;
  std::string other_side;
  std::string option = "pair_by";

  /// From a table with those two sides as keys.
  static PairRule read(const recipe::Table& table, const char* reference_side,
                       const char* other_side);
};

/// At least one side is there.
struct FilePair {
  /// Why the other is not.
  enum class Lack { Partner, OwnPartner, Key, UniqueKey };

  std::optional<ListedFile> reference;
  std::optional<ListedFile> other;
  Lack lack = Lack::Partner;

  const ListedFile& either() const { return reference ? *reference : other.value(); }
};

using Lister = std::vector<ListedFile> (*)(const Source&);

/// The files of all entries, in their order. An entry without files is refused.
std::vector<ListedFile> list_sources(const Sources& sources, Lister list, Diagnostics& diagnostics);

/// Sorted by name. A key that comes from several entries is paired in their order. Two entries of
/// one manifest pair by row.
std::vector<FilePair> pair_files(const Sources& reference_sources,
                                 std::vector<ListedFile> references, const Sources& other_sources,
                                 std::vector<ListedFile> others, const PairRule& rule);

/// Those that `selection` takes. `others` may have no entries.
std::vector<FilePair> list_pairs(const Sources& references, const Sources& others, Lister list,
                                 const PairRule& rule, const Selection& selection,
                                 Diagnostics& diagnostics);

/// Throws an InputError if a side is missing.
void check_complete(const FilePair& pair, const PairRule& rule);

}  // namespace tutti::data
