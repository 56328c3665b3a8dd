#include "data/corpus.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/heartbeat.h"
#include "core/terminal.h"
#include "data/pairing.h"

namespace tutti {
namespace {

bool matches(const std::string& pattern, const FilePair& pair) {
  return ::fnmatch(pattern.c_str(), pair.either().name.c_str(), FNM_LEADING_DIR) == 0;
}

bool any_matches(const std::vector<std::string>& patterns, const FilePair& pair) {
  return std::ranges::any_of(patterns, [&](const auto& pattern) { return matches(pattern, pair); });
}

class Indexer {
 public:
  Indexer(Corpus& corpus, Index rate, Scrutiny scrutiny)
      : corpus_(corpus), rate_(rate), scrutiny_(scrutiny) {}

  Split index(const SplitOptions& options) {
    Split split{.noise = index_noise(options.noise),
                .min_snr_db = options.min_snr_db,
                .max_snr_db = options.max_snr_db};
    const std::size_t problems = corpus_.problems.size();
    const std::vector<ListedFile> clean = list(options.clean);
    std::vector<FilePair> pairs = pair_by_name(clean, list(options.noisy));
    // With a folder missing, every file would be reported as lacking its partner.
    if (corpus_.problems.size() > problems) return split;
    filter(pairs, options);
    for (const FilePair& pair : pairs) {
      attempt("", [&] { split.recordings.push_back(open(pair, !options.noisy.entries.empty())); });
    }
    return split;
  }

 private:
  template <class F>
  void attempt(const std::string& prefix, F work) {
    beat();
    try {
      work();
    } catch (const InputError& error) {
      const std::string problem = prefix + error.what();
      if (reported_.insert(problem).second) corpus_.problems.push_back(problem);
    }
  }

  std::vector<ListedFile> list(const Sources& sources) {
    std::vector<ListedFile> files;
    for (const std::string& entry : sources.entries) {
      attempt(sources.where + ": ",
              [&] { std::ranges::move(list_audio(entry), std::back_inserter(files)); });
    }
    return files;
  }

  void filter(std::vector<FilePair>& pairs, const SplitOptions& options) {
    for (const auto* patterns : {&options.include, &options.exclude}) {
      for (const std::string& pattern : *patterns) {
        if (std::ranges::any_of(pairs, [&](const auto& pair) { return matches(pattern, pair); })) {
          continue;
        }
        corpus_.warnings.push_back(
            fmt::format(R"({} has no file that matches "{}"; names look like "{}")",
                        options.clean.where, pattern, pairs.front().either().name));
      }
    }
    std::erase_if(pairs, [&](const FilePair& pair) {
      return (!options.include.empty() && !any_matches(options.include, pair)) ||
             any_matches(options.exclude, pair);
    });
    if (pairs.empty()) {
      corpus_.problems.push_back(options.clean.where + ": include and exclude leave no files");
    }
  }

  Clip open(const ListedFile& file) const {
    Clip clip(file.path, rate_);
    if (scrutiny_ == Scrutiny::AllSamples) {
      constexpr Index kPiece = Index{1} << 22;
      const Index frames = clip.info().frames;
      for (Index first = 0; first < frames; first += kPiece) {
        read_audio(file.path, {first, std::min(kPiece, frames - first)});
      }
    }
    return clip;
  }

  Recording open(const FilePair& pair, bool paired) const {
    if (paired) check_complete(pair, "clean", "noisy");
    Recording recording{pair.either().stem(), open(pair.either())};
    if (pair.other) check_aligned(recording.clean, recording.noisy.emplace(open(*pair.other)));
    return recording;
  }

  std::vector<NoiseSource> index_noise(const Sources& sources) {
    std::vector<NoiseSource> noise;
    for (const std::string& entry : sources.entries) {
      if (entry.starts_with(kBuiltinPrefix)) {
        attempt(sources.where + ": ", [&] { noise.emplace_back(colour_named(entry)); });
        continue;
      }
      std::vector<Clip> clips;
      for (const ListedFile& file : list({{entry}, sources.where})) {
        attempt("", [&] { clips.push_back(open(file)); });
      }
      noise.emplace_back(std::move(clips));
    }
    return noise;
  }

  Corpus& corpus_;
  Index rate_;
  Scrutiny scrutiny_;
  std::set<std::string> reported_;
};

/// A hash of the name decides, so a file stays on its side when the corpus grows or moves.
void hold_out(Corpus& corpus, double fraction) {
  std::vector<Recording> all = std::exchange(corpus.train.recordings, {});
  corpus.valid = corpus.train;
  for (Recording& recording : all) {
    const bool held_out = unit_fraction(stable_hash(recording.name)) < fraction;
    (held_out ? corpus.valid : corpus.train).recordings.push_back(std::move(recording));
  }
  const bool one_sided = corpus.train.recordings.empty() || corpus.valid.recordings.empty();
  if (one_sided && corpus.problems.empty()) {
    corpus.problems.push_back(fmt::format(
        "data.valid_fraction = {} leaves none of the {} for {}; change it, or give [data.valid]",
        fraction, counted(std::ssize(all), "file"),
        corpus.valid.recordings.empty() ? "validation" : "training"));
  }
}

}  // namespace

double Split::seconds() const {
  double total = 0;
  for (const Recording& recording : recordings) {
    const AudioInfo& info = recording.clean.info();
    total += static_cast<double>(info.frames) / static_cast<double>(info.rate);
  }
  return total;
}

Corpus index_corpus(const DataOptions& options, Scrutiny scrutiny) {
  Corpus corpus;
  Indexer indexer(corpus, options.sample_rate, scrutiny);
  corpus.train = indexer.index(options.train);
  if (options.valid) corpus.valid = indexer.index(*options.valid);
  if (options.test) corpus.test = indexer.index(*options.test);
  if (options.valid_fraction) hold_out(corpus, *options.valid_fraction);
  return corpus;
}

void refuse_problems(const std::vector<std::string>& problems) {
  constexpr Index kShown = 10;
  if (problems.empty()) return;
  std::string text = problems.front();
  for (Index i = 1; i < std::min(kShown, std::ssize(problems)); ++i) text += "\n" + problems[i];
  if (std::ssize(problems) > kShown) {
    text +=
        fmt::format("\nand {} more; `tutti check` lists them all", std::ssize(problems) - kShown);
  }
  throw InputError("{}", text);
}

}  // namespace tutti
