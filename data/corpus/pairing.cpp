#include "data/corpus/pairing.h"

#include "core/error.h"
#include "core/heartbeat.h"

namespace tutti::data {
namespace {

struct KeyedFile {
  /// Those that pair by row start with a zero byte, which no name has.
  std::string key;
  ListedFile* file;
};

using KeyedFiles = std::span<const KeyedFile>;

/// For each of `own`, a number for its manifest if the other side has that too; otherwise -1.
std::vector<Index> shared_manifests(const Sources& own, const Sources& references,
                                    const Sources& others) {
  std::vector<Index> numbers(own.entries.size());
  std::ranges::transform(own.entries, numbers.begin(), [&](const Source& source) -> Index {
    const auto first = std::ranges::find(references.entries, source.path, &Source::path);
    const bool shared = first != references.entries.end() &&
                        std::ranges::count(others.entries, source.path, &Source::path) > 0;
    return shared ? first - references.entries.begin() : -1;
  });
  return numbers;
}

class Matcher {
 public:
  explicit Matcher(const PairRule& rule) : rule_(rule) {}

  /// Sorted by key. A file that has none is set aside as a pair of its own.
  std::vector<KeyedFile> keyed(std::vector<ListedFile>& files, const std::vector<Index>& manifests,
                               std::optional<ListedFile> FilePair::*side) {
    std::vector<KeyedFile> all;
    all.reserve(files.size());
    for (ListedFile& file : files) {
      std::optional<std::string> key = file.stem();
      if (const Index manifest = manifests.at(file.entry); file.row > 0 && manifest >= 0) {
        key = fmt::format("{}{:04x}{:08x}", '\0', manifest, file.row);
      } else if (rule_.key) {
        key = rule_.key->find(*key);
      }
      if (key) {
        all.push_back({std::move(*key), &file});
      } else {
        add_alone(file, side, FilePair::Lack::Key);
      }
      beat();
    }
    std::ranges::stable_sort(all, {}, &KeyedFile::key);
    return all;
  }

  /// The files of one key. With `shared`, a single reference serves all the others.
  void match(KeyedFiles references, KeyedFiles others, bool shared) {
    if (shared && references.size() == 1 && others.size() > 1) {
      for (const KeyedFile& other : others) {
        pairs_.push_back({*references[0].file, std::move(*other.file)});
      }
      return;
    }
    if (rule_.key && (repeats_in_an_entry(references) || repeats_in_an_entry(others))) {
      for (const KeyedFile& each : references) {
        add_alone(*each.file, &FilePair::reference, FilePair::Lack::UniqueKey);
      }
      for (const KeyedFile& each : others) {
        add_alone(*each.file, &FilePair::other, FilePair::Lack::UniqueKey);
      }
      return;
    }
    for (std::size_t i = 0; i < std::max(references.size(), others.size()); ++i) {
      FilePair& pair = pairs_.emplace_back();
      if (i > 0) pair.lack = FilePair::Lack::OwnPartner;
      if (i < references.size()) pair.reference = std::move(*references[i].file);
      if (i < others.size()) pair.other = std::move(*others[i].file);
    }
  }

  std::vector<FilePair> by_name() {
    std::vector<std::pair<std::string, std::size_t>> order(pairs_.size());
    for (std::size_t i = 0; i < order.size(); ++i) order[i] = {pairs_[i].either().stem(), i};
    if (std::ranges::is_sorted(order)) return std::move(pairs_);
    std::ranges::sort(order);
    std::vector<FilePair> sorted(order.size());
    for (std::size_t i = 0; i < order.size(); ++i) sorted[i] = std::move(pairs_[order[i].second]);
    return sorted;
  }

 private:
  static bool repeats_in_an_entry(KeyedFiles files) {
    const auto entry_of = [](const KeyedFile& each) { return each.file->entry; };
    return std::ranges::adjacent_find(files, {}, entry_of) != files.end();
  }

  void add_alone(ListedFile& file, std::optional<ListedFile> FilePair::*side, FilePair::Lack lack) {
    FilePair& pair = pairs_.emplace_back();
    pair.*side = std::move(file);
    pair.lack = lack;
  }

  const PairRule& rule_;
  std::vector<FilePair> pairs_;
};

KeyedFiles take_key(KeyedFiles& files, const std::string& key) {
  const auto end = std::ranges::find_if(files, [&](const auto& each) { return each.key != key; });
  const KeyedFiles taken(files.begin(), end);
  files = files.subspan(taken.size());
  return taken;
}

}  // namespace

PairRule PairRule::read(const recipe::Table& table, const char* reference_side,
                        const char* other_side) {
  PairRule rule{.reference_side = reference_side, .other_side = other_side};
  if (!table.has("pair_by")) return rule;
  if (!table.has(other_side)) {
    table.fail("pair_by", fmt::format(R"(applies only to pairs, with "{}")", other_side));
  }
  rule.key.emplace(table.text("pair_by", recipe::kRequired), table.where("pair_by"));
  return rule;
}

std::vector<ListedFile> list_sources(const Sources& sources, Lister list,
                                     Diagnostics& diagnostics) {
  std::vector<ListedFile> files;
  for (Index entry = 0; entry < std::ssize(sources.entries); ++entry) {
    try {
      std::vector<ListedFile> found = list(sources.entries[entry]);
      for (ListedFile& file : found) file.entry = entry;
      files.insert(files.end(), std::move_iterator(found.begin()), std::move_iterator(found.end()));
    } catch (const InputError& error) {
      diagnostics.refuse(fmt::format("{}: {}", sources.where, error.what()));
    }
  }
  return files;
}

std::vector<FilePair> pair_files(const Sources& reference_sources,
                                 std::vector<ListedFile> references, const Sources& other_sources,
                                 std::vector<ListedFile> others, const PairRule& rule) {
  Matcher matcher(rule);
  const std::vector<KeyedFile> first = matcher.keyed(
      references, shared_manifests(reference_sources, reference_sources, other_sources),
      &FilePair::reference);
  const std::vector<KeyedFile> second = matcher.keyed(
      others, shared_manifests(other_sources, reference_sources, other_sources), &FilePair::other);
  // Among several entries, the one reference that is left of a key need not be the right one.
  const bool shared = rule.key && rule.shares_references && reference_sources.entries.size() == 1;
  for (KeyedFiles a = first, b = second; !a.empty() || !b.empty(); beat()) {
    const bool first_leads = b.empty() || (!a.empty() && a.front().key < b.front().key);
    const std::string& key = (first_leads ? a : b).front().key;
    matcher.match(take_key(a, key), take_key(b, key), shared);
  }
  return matcher.by_name();
}

std::vector<FilePair> list_pairs(const Sources& references, const Sources& others, Lister list,
                                 const PairRule& rule, const Selection& selection,
                                 Diagnostics& diagnostics) {
  const std::size_t problems = diagnostics.problems.size();
  std::vector<ListedFile> first = list_sources(references, list, diagnostics);
  std::vector<FilePair> pairs = pair_files(references, std::move(first), others,
                                           list_sources(others, list, diagnostics), rule);
  // With a folder missing, every file would be reported as lacking its partner.
  if (pairs.empty() || (!others.entries.empty() && diagnostics.problems.size() > problems))
    return {};
  selection.apply(
      pairs, [](const FilePair& pair) { return pair.either().name; }, diagnostics);
  return pairs;
}

void check_complete(const FilePair& pair, const PairRule& rule) {
  if (pair.reference && pair.other) return;
  const std::string& path = pair.either().path;
  const std::string stem = pair.either().stem();
  const std::string& side = pair.reference ? rule.other_side : rule.reference_side;
  const char* own =
      pair.lack == FilePair::Lack::OwnPartner ? " of its own, since another file has that too" : "";
  if (!rule.key) {
    throw InputError(
        "{} has no partner named {}.* in {}{}; if partners share only a part of their names, give "
        "a pattern for that as {}",
        path, stem, side, own, rule.option);
  }
  const std::optional<std::string> key = rule.key->find(stem);
  if (!key)
    throw InputError(R"({} has no partner: {} does not match "{}")", path, rule.option, stem);
  if (pair.lack == FilePair::Lack::UniqueKey) {
    throw InputError(
        R"({} has no single partner: {} finds "{}" in several names; make it find more)", path,
        rule.option, *key);
  }
  throw InputError(R"({} has no partner with "{}" in {}{})", path, *key, side, own);
}

}  // namespace tutti::data
