#include "evaluate/pair_scores.h"

#include <map>

#include "core/file_progress.h"
#include "core/parallel.h"
#include "core/resources.h"
#include "data/audio/clip.h"
#include "data/audio/io/audio_writer.h"
#include "data/audio/pair_fit.h"
#include "data/corpus/pairing.h"
#include "engine/distributed/share_out.h"
#include "engine/train_options.h"
#include "evaluate/scorer.h"

namespace tutti::evaluate {

std::vector<ClipPair> open_pairs(const std::string& reference_path,
                                 const std::string& estimate_path, const std::string& pair_by,
                                 Index rate) {
  data::PairRule rule{.shares_references = true,
                      .reference_side = reference_path,
                      .other_side = estimate_path,
                      .option = "--pair-by"};
  if (!pair_by.empty()) rule.key.emplace(pair_by, rule.option);
  const data::Sources first{{data::Source{reference_path}}};
  const data::Sources second{{data::Source{estimate_path}}};
  const std::vector<data::ListedFile> references = data::list_corpus_audio(first.entries[0]);
  const std::vector<data::ListedFile> estimates = data::list_corpus_audio(second.entries[0]);
  const bool single = references.size() == 1 && estimates.size() == 1 &&
                      !is_directory(Path(reference_path)) && !is_directory(Path(estimate_path));
  std::vector<ClipPair> pairs;
  for (const data::FilePair& pair :
       single ? std::vector{data::FilePair{references[0], estimates[0]}}
              : data::pair_files(first, references, second, estimates, rule)) {
    data::check_complete(pair, rule);
    data::Clip reference(pair.reference.value().path, rate);
    data::Clip estimate(pair.other.value().path, reference.rate());
    reference.cut_to(pair.reference.value().segment);
    estimate.cut_to(pair.other.value().segment);
    if (data::trim_to_common_part(reference, estimate)) {
      data::check_trimmed(data::fit_of(reference, estimate), reference, estimate);
    }
    pairs.push_back({reference, estimate});
  }
  return pairs;
}

std::vector<Metrics> score_pairs(const std::vector<ClipPair>& pairs, const losses::LossSet& losses,
                                 const engine::OpenReplicas& devices,
                                 const std::optional<Destination>& file) {
  engine::Job job(INFINITY);
  const std::vector<Placement> placements = devices(job, std::ssize(pairs));
  double seconds = 0;
  for (const ClipPair& pair : pairs) seconds += data::track_of(pair.reference).seconds();
  FileProgress progress(std::ssize(pairs), file ? 2 * seconds : seconds);
  std::vector<Metrics> scores(pairs.size());
  engine::share_out(std::ssize(pairs), placements, job, [&](const engine::Share& share) {
    Evaluator evaluator(share.device());
    share.for_each([&](Index i) {
      const Track reference = data::track_of(pairs[i].reference);
      const auto advance = [&](Index frames) {
        share.go_on();
        progress.advance(frames, reference.rate);
      };
      const auto compare = [&](const ChannelSink& gradient) {
        scores[i] = score(reference, data::track_of(pairs[i].estimate), losses, evaluator, advance,
                          gradient);
      };
      if (!file) {
        compare({});
      } else {
        data::write_audio(*file, data::info_of(reference, data::float_wav_format()), compare);
      }
      progress.file_done();
    });
  });
  return scores;
}

std::vector<data::Clip> open_recordings(const std::string& path, Index rate) {
  std::vector<data::Clip> clips;
  for (const data::ListedFile& file : data::list_corpus_audio(data::Source{path})) {
    clips.emplace_back(file.path, rate).cut_to(file.segment);
  }
  return clips;
}

std::vector<Metrics> score_externally(const std::vector<data::Clip>& references,
                                      const std::vector<data::Clip>& estimates,
                                      const ExternalScores& external) {
  std::vector<ScoredExample> examples;
  for (std::size_t i = 0; i < estimates.size(); ++i) {
    const auto whole = [](const data::Clip& clip) {
      return data::held_if_short(data::track_of(clip));
    };
    const Track estimate = whole(estimates[i]);
    const auto reference = references.empty() ? std::nullopt : std::optional(whole(references[i]));
    for (Index c = 0; c < estimate.channels; ++c) {
      ScoredTracks tracks{.enhanced = channels_of(estimate, {c, 1})};
      if (reference) tracks.clean = channels_of(*reference, {c, 1});
      external.add(std::ssize(examples), tracks);
      examples.push_back({std::ssize(examples), estimates[i].label()});
    }
  }
  const std::vector<Metrics> channels =
      external.run(examples, {engine::kUsualTimeoutSeconds, available_cores()},
                   ExternalScores::Silence::Refused);
  std::vector<Metrics> files;
  for (auto first = channels.begin(); const data::Clip& clip : estimates) {
    files.push_back(mean_of({first, first + clip.info().channels}));
    first += clip.info().channels;
  }
  return files;
}

std::vector<double> find_delays(const std::vector<ClipPair>& pairs) {
  std::vector<data::PairFit> fits(pairs.size());
  for_each_in_parallel(std::ssize(pairs), [&](Index i) {
    fits[i] = data::fit_of(pairs[i].reference, pairs[i].estimate);
  });
  std::vector<double> delays(pairs.size());
  std::map<data::PairFit::Kind, std::vector<data::Suspect>> found;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const data::Clip& estimate = pairs[i].estimate;
    if (fits[i].kind != data::PairFit::kSound)
      found[fits[i].kind].push_back(data::suspect_of(fits[i], estimate));
    delays[i] = 1000.0 * static_cast<double>(fits[i].lag) / static_cast<double>(estimate.rate());
  }
  data::Diagnostics diagnostics;
  diagnostics.suspect(found[data::PairFit::kOffset],
                      "a delay spoils these scores, so align the estimates first");
  diagnostics.suspect(found[data::PairFit::kInverted],
                      "these estimates have the opposite sign of their references");
  diagnostics.suspect(found[data::PairFit::kUnrelated],
                      "these estimates show no trace of their references");
  diagnostics.announce();
  return delays;
}

}  // namespace tutti::evaluate
