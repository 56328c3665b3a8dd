#include "data/audio/corpus.h"

#include <algorithm>
#include <unordered_set>

#include "data/audio/audio_cache.h"
#include "data/audio/audio_review.h"
#include "data/audio/augment/reverb.h"
#include "data/audio/bandwidth.h"
#include "data/audio/mixing/noise_leaks.h"
#include "data/audio/pair_review.h"

namespace tutti::data {
namespace {

class Indexer {
 public:
  Indexer(Corpus& corpus, const DataOptions& options, FileIndex& index)
      : corpus_(corpus), options_(options), index_(index) {}

  Split index(const SplitOptions& options) {
    Split split{
        .snr_db = options.snr_db, .channels = options_.channels, .augment = options.augment};
    for (const NoiseOptions& noise : options.noise) split.noise.push_back(index_noise(noise));
    for (const AugmentStep& step : options.augment) {
      split.responses.push_back(index_responses(step.change->responses()));
    }
    open_each(options.clean, options.noisy, options.pairing, options.selection,
              [&](Recording recording, Index entry) {
                split.channels.check(recording.clean.path().string(),
                                     recording.clean.info().channels);
                recording.weight = options.weights[entry];
                split.recordings.push_back(std::move(recording));
              });
    return split;
  }

 private:
  using Take = std::function<void(Recording, Index entry)>;

  struct Opened {
    Recording recording;
    Index entry = 0;
    bool trimmed = false;
  };

  /// Hands over each good file of `clean`, with its partner if `noisy` has entries.
  void open_each(const Sources& clean, const Sources& noisy, const PairRule& rule,
                 const Selection& selection, const Take& take) {
    const std::vector<FilePair> pairs =
        list_pairs(clean, noisy, list_corpus_audio, rule, selection, corpus_);
    std::vector<Opened> opened = open_all(pairs, noisy.entries.empty() ? nullptr : &rule);
    std::vector<PairOfClips> trimmed;
    for (Opened& each : opened) {
      each.trimmed = each.trimmed && options_.check_pairs;
      if (each.trimmed) trimmed.push_back({&each.recording.clean, &each.recording.noisy.value()});
    }
    const std::vector<PairFit> fits = fits_of(trimmed, index_);
    auto fit = fits.begin();
    Index taken = 0;
    for (Opened& each : opened) {
      corpus_.attempt([&] {
        if (each.trimmed) check_trimmed(*fit++, each.recording.clean, each.recording.noisy.value());
        take(std::move(each.recording), each.entry);
        ++taken;
      });
    }
    if (taken == 0 && !pairs.empty() && options_.on_error == OnError::Skip) {
      corpus_.refuse(clean.where + ": no file is left after skipping the bad ones");
    }
  }

  /// Without a `rule`, files need no partner.
  std::vector<Opened> open_all(const std::vector<FilePair>& pairs, const PairRule* rule) {
    const auto references = examine(pairs, &FilePair::reference);
    const auto others = examine(pairs, &FilePair::other);
    auto reference = references.begin();
    auto other = others.begin();
    std::vector<Opened> opened;
    opened.reserve(pairs.size());
    for (const FilePair& pair : pairs) {
      std::optional<Clip> target =
          pair.reference ? open(*pair.reference, *reference++) : std::nullopt;
      std::optional<Clip> input = pair.other ? open(*pair.other, *other++) : std::nullopt;
      if (pair.reference.has_value() != target.has_value()) continue;
      if (pair.other.has_value() != input.has_value()) continue;
      corpus_.attempt([&] {
        if (rule != nullptr) check_complete(pair, *rule);
        const bool trimmed = input && trim_to_common_part(*target, *input);
        Recording recording{pair.either().stem(), std::move(*target), std::move(input)};
        opened.push_back({std::move(recording), pair.either().entry, trimmed});
      });
    }
    return opened;
  }

  /// For the pairs that have that side.
  std::vector<FileIndex::Finding> examine(const std::vector<FilePair>& pairs,
                                          std::optional<ListedFile> FilePair::*side) {
    std::vector<std::string> paths;
    for (const FilePair& pair : pairs) {
      if (pair.*side) paths.push_back((pair.*side)->path);
    }
    return index_.find(paths, "audio", examine_audio);
  }

  std::optional<Clip> open(const ListedFile& file, const FileIndex::Finding& finding) {
    if (!finding.problem.empty()) {
      corpus_.reject(finding.problem);
      return std::nullopt;
    }
    AudioFacts facts = audio_facts(finding.facts);
    facts.info.version = finding.version;
    Clip clip(file.path, std::move(facts), options_.sample_rate, corpus_.cache);
    if (!corpus_.attempt([&] { clip.cut_to(file.segment); })) return std::nullopt;
    return clip;
  }

  NoiseSource index_noise(const NoiseOptions& options) {
    NoiseSource source{.weight = options.weight};
    const std::string& first = options.sound.entries.front().path;
    if (first.starts_with(recipe::kBuiltinPrefix)) {
      try {
        source.sound = colour_named(first);
      } catch (const InputError& error) {
        corpus_.refuse(fmt::format("{}: {}", options.sound.where, error.what()));
      }
      return source;
    }
    auto& files = source.sound.emplace<std::vector<NoiseFile>>();
    if (options.speech.entries.empty()) {
      open_each(options.sound, {}, {}, options.selection, [&](Recording noise, Index /*entry*/) {
        files.push_back({std::move(noise.name), std::move(noise.clean)});
      });
    } else {
      open_each(options.speech, options.sound, options.pairing, options.selection,
                [&](Recording pair, Index /*entry*/) {
                  files.push_back(
                      {std::move(pair.name), std::move(pair.noisy.value()), std::move(pair.clean)});
                });
    }
    return source;
  }

  std::vector<Clip> index_responses(const Sources& sources) {
    std::vector<Clip> clips;
    open_each(sources, {}, {}, {}, [&](Recording response, Index /*entry*/) {
      check_response(response.clean);
      clips.push_back(std::move(response.clean));
    });
    return clips;
  }

  Corpus& corpus_;
  const DataOptions& options_;
  FileIndex& index_;
};

void hold_out(Corpus& corpus, const HoldOut& rule, bool degraded) {
  Split& train = corpus.train;
  corpus.valid = {rule.take_from(train.recordings, &Recording::name, "file", corpus), train.noise,
                  train.snr_db, train.channels};
  for (std::size_t i = 0; degraded && i < train.augment.size(); ++i) {
    if (!train.augment[i].change->degrades()) continue;
    corpus.valid.augment.push_back(train.augment[i]);
    corpus.valid.responses.push_back(train.responses[i]);
  }
  part_pair_noise(corpus);
}

}  // namespace

double Split::seconds() const {
  double total = 0;
  for (const Recording& recording : recordings) {
    const Clip& clip = recording.clean;
    total += static_cast<double>(clip.frames().count) / static_cast<double>(clip.info().rate);
  }
  return total;
}

Index Split::decoded_bytes(Index examples) const {
  std::unordered_set<std::string_view> seen;
  const auto size_of = [&](const Clip& clip) {
    const bool kept = AudioCache::can_keep(clip.info()) && seen.insert(clip.path_text()).second;
    return kept ? bytes_of<float>(clip.info().frames * clip.info().channels) : 0;
  };
  const auto visited = [&](const auto& files, const auto& bytes_of_file) {
    Index bytes = 0;
    for (const auto& file : files) bytes += bytes_of_file(file);
    return examples < std::ssize(files) ? bytes / std::ssize(files) * examples : bytes;
  };
  Index bytes = visited(recordings, [&](const Recording& each) {
    return size_of(each.clean) + (each.noisy ? size_of(*each.noisy) : 0);
  });
  for (const NoiseSource& source : noise) {
    const auto* files = std::get_if<std::vector<NoiseFile>>(&source.sound);
    if (files == nullptr) continue;
    bytes += visited(*files, [&](const NoiseFile& each) {
      return size_of(each.clip) + (each.speech ? size_of(*each.speech) : 0);
    });
  }
  for (const std::vector<Clip>& clips : responses) bytes += visited(clips, size_of);
  return bytes;
}

Corpus index_corpus(const DataOptions& options, FileIndex& index, Scrutiny scrutiny) {
  Corpus corpus;
  corpus.on_error = options.on_error;
  corpus.cache = std::make_shared<AudioCache>(options.cache_bytes);
  Indexer indexer(corpus, options, index);
  corpus.train = indexer.index(options.train);
  if (options.valid) corpus.valid = indexer.index(*options.valid);
  if (options.test) corpus.test = indexer.index(*options.test);
  if (options.hold_out) hold_out(corpus, *options.hold_out, options.degrade_validation);
  if (options.valid && options.hold_out_noise) withhold_pair_noise(corpus, corpus.valid, "valid");
  if (options.test && options.hold_out_noise) withhold_pair_noise(corpus, corpus.test, "test");
  review_levels(corpus);
  if (scrutiny == Scrutiny::Close) {
    review_clipping(corpus);
    review_bandwidth(corpus);
  }
  if (options.check_pairs || scrutiny == Scrutiny::Close) {
    review_pairs(corpus, index, options.check_pairs);
  }
  return corpus;
}

}  // namespace tutti::data
