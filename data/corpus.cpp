#include "data/corpus.h"

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/heartbeat.h"
#include "core/terminal.h"
#include "data/audio_cache.h"
#include "data/noise_leaks.h"
#include "data/pairing.h"
#include "data/reverb.h"

namespace tutti {
namespace {

class Indexer {
 public:
  Indexer(Corpus& corpus, const DataOptions& options, Scrutiny scrutiny)
      : corpus_(corpus),
        options_(options),
        scrutiny_(scrutiny),
        cache_(std::make_shared<AudioCache>(options.cache_bytes)) {}

  Split index(const SplitOptions& options) {
    Split split{.snr_db = options.snr_db, .channels = options_.channels};
    for (const NoiseOptions& noise : options.noise) split.noise.push_back(index_noise(noise));
    for (const AugmentStep& step : options.augment) {
      split.responses.push_back(index_responses(step.change->responses()));
    }
    for (const FilePair& pair : list_pairs(options.clean, options.noisy, options.selection)) {
      attempt("", [&] {
        Recording recording = open(pair, !options.noisy.entries.empty());
        split.channels.check(recording.clean.path(), recording.clean.info());
        recording.weight = options.weights[pair.either().entry];
        split.recordings.push_back(std::move(recording));
      });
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
    for (Index entry = 0; entry < std::ssize(sources.entries); ++entry) {
      attempt(sources.where + ": ", [&] {
        for (ListedFile& file : list_audio(sources.entries[entry])) {
          files.emplace_back(std::move(file)).entry = entry;
        }
      });
    }
    return files;
  }

  std::vector<FilePair> list_pairs(const Sources& clean, const Sources& noisy,
                                   const Selection& selection) {
    const std::size_t problems = corpus_.problems.size();
    const std::vector<ListedFile> references = list(clean);
    std::vector<FilePair> pairs = pair_by_name(references, list(noisy));
    // With a folder missing, every file would be reported as lacking its partner.
    if (corpus_.problems.size() > problems || pairs.empty()) return {};
    selection.apply(
        pairs, [](const FilePair& pair) { return pair.either().name; }, corpus_);
    return pairs;
  }

  Clip open(const ListedFile& file) const {
    Clip clip(file.path, options_.sample_rate, cache_);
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

  NoiseSource index_noise(const NoiseOptions& options) {
    NoiseSource source{.weight = options.weight};
    const std::string& first = options.sound.entries.front();
    if (first.starts_with(kBuiltinPrefix)) {
      attempt(options.sound.where + ": ", [&] { source.sound = colour_named(first); });
    } else {
      source.sound = options.speech.entries.empty() ? noise_files(options) : pair_noise(options);
    }
    return source;
  }

  std::vector<NoiseFile> noise_files(const NoiseOptions& options) {
    std::vector<ListedFile> listed = list(options.sound);
    if (listed.empty()) return {};
    options.selection.apply(
        listed, [](const ListedFile& file) { return file.name; }, corpus_);
    std::vector<NoiseFile> files;
    for (const ListedFile& file : listed) {
      attempt("", [&] { files.push_back({file.stem(), open(file)}); });
    }
    return files;
  }

  std::vector<NoiseFile> pair_noise(const NoiseOptions& options) {
    std::vector<NoiseFile> files;
    for (const FilePair& pair : list_pairs(options.speech, options.sound, options.selection)) {
      attempt("", [&] {
        const Recording recording = open(pair, true);
        files.push_back({recording.name, recording.noisy.value(), recording.clean});
      });
    }
    return files;
  }

  std::vector<Clip> index_responses(const Sources& sources) {
    std::vector<Clip> clips;
    for (const ListedFile& file : list(sources)) {
      attempt("", [&] {
        Clip clip(file.path, options_.sample_rate, cache_);
        check_response(clip, scrutiny_ == Scrutiny::AllSamples);
        clips.push_back(std::move(clip));
      });
    }
    return clips;
  }

  Corpus& corpus_;
  const DataOptions& options_;
  Scrutiny scrutiny_;
  std::shared_ptr<AudioCache> cache_;
  std::set<std::string> reported_;
};

void hold_out(Corpus& corpus, const HoldOut& rule) {
  Split& train = corpus.train;
  corpus.valid = {rule.take_from(train.recordings, &Recording::name, "file", corpus), train.noise,
                  train.snr_db, train.channels};
  part_pair_noise(corpus);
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
  Indexer indexer(corpus, options, scrutiny);
  corpus.train = indexer.index(options.train);
  if (options.valid) corpus.valid = indexer.index(*options.valid);
  if (options.test) corpus.test = indexer.index(*options.test);
  if (options.hold_out) hold_out(corpus, *options.hold_out);
  if (options.valid) warn_of_pair_noise(corpus, corpus.valid, "valid");
  if (options.test) warn_of_pair_noise(corpus, corpus.test, "test");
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
