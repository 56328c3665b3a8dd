#include "evaluate/score_cache.h"

#include <map>

#include "core/error.h"
#include "core/json.h"
#include "core/random.h"
#include "data/corpus/data_manifest.h"
#include "data/corpus/file_index.h"

namespace tutti::evaluate {
namespace {

using KnownScores = std::map<std::string, double>;

/// Empty without a cache.
Path cache_file_of(const ExternalScorer& scorer) {
  std::string key = scorer.command() + std::filesystem::current_path().string();
  for (const Path word : scorer.words()) {
    std::error_code none;
    if (is_regular_file(word, none))
      key += fmt::format(" {}", last_write_time(word).time_since_epoch().count());
  }
  const Path folder = data::cache_folder("scores");
  return folder.empty() ? folder : folder / fmt::format("{:016x}.json", stable_hash(key));
}

std::string key_of(const ScoredFiles& files) {
  return data::DataManifest({{"reference", files.reference}, {"estimate", files.estimate}}, {})
      .fingerprint();
}

KnownScores read_known(const Path& file) {
  try {
    return Json::parse(read_file(file, Index{1} << 26)).get<KnownScores>();
  } catch (const InputError&) {
    return {};
  } catch (const Json::exception&) {
    return {};
  }
}

/// Without the cache, scoring only takes longer.
void write_known(const Path& file, const KnownScores& known) {
  try {
    if (!file.empty()) write_file(file, to_text(known, -1));
  } catch (const std::runtime_error&) {
    return;
  }
}

}  // namespace

std::vector<ExternalScore> score_with_cache(const ExternalScorer& scorer,
                                            std::span<const ScoredFiles> estimates,
                                            std::span<const ScoredFiles> inputs,
                                            const ScorerControls& controls) {
  if (inputs.empty()) return scorer.score(estimates, controls);
  const Path file = cache_file_of(scorer);
  const KnownScores known = read_known(file);
  std::vector<std::string> keys;
  std::vector<ScoredFiles> asked(estimates.begin(), estimates.end());
  std::vector<std::size_t> fresh;
  std::vector<ExternalScore> of_inputs(inputs.size());
  bool has_witness = false;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    controls.go_on();
    const auto found = known.find(keys.emplace_back(key_of(inputs[i])));
    if (found != known.end()) of_inputs[i].score = found->second;
    if (found != known.end() && std::exchange(has_witness, true)) continue;
    fresh.push_back(i);
    asked.push_back(inputs[i]);
  }
  std::vector<ExternalScore> verdicts = scorer.score(asked, controls);
  bool stale = false;
  for (std::size_t i = 0; i < fresh.size(); ++i) {
    const ExternalScore before = std::exchange(of_inputs[fresh[i]], verdicts[estimates.size() + i]);
    stale = stale || (before.score && before.score != of_inputs[fresh[i]].score);
  }
  if (stale) of_inputs = scorer.score(inputs, controls);

  // Read again, since another replica may have added its share meanwhile.
  KnownScores all = stale ? KnownScores() : read_known(file);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (const std::optional<double> score = of_inputs[i].score) all[keys[i]] = *score;
  }
  if (all != known) write_known(file, all);
  verdicts.resize(estimates.size());
  verdicts.insert(verdicts.end(), of_inputs.begin(), of_inputs.end());
  return verdicts;
}

}  // namespace tutti::evaluate
