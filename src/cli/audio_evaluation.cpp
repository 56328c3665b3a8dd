#include "cli/audio_evaluation.h"

#include <fmt/format.h>

#include <set>

#include "core/error.h"
#include "core/floats.h"
#include "core/random.h"
#include "core/terminal.h"
#include "metrics/audio_scorer.h"
#include "metrics/audio_scores.h"

namespace tutti {
namespace {

std::vector<ExternalScorer> read_scorers(const std::vector<std::string>& arguments,
                                         const EnhanceValidation& validation) {
  std::set<std::string> taken(kEvaluationKeys.begin(), kEvaluationKeys.end());
  for (const Metric& metric : validation.describe(std::vector<double>(validation.width()))) {
    taken.insert(metric.name);
  }
  std::vector<ExternalScorer> scorers(arguments.begin(), arguments.end());
  for (const ExternalScorer& scorer : scorers) {
    if (taken.insert(scorer.name()).second) continue;
    throw InputError("--external {} has a name that is taken; choose another", scorer.name());
  }
  return scorers;
}

}  // namespace

AudioEvaluation::AudioEvaluation(EnhanceValidation& validation, const Table& recipe,
                                 AudioRequests requests)
    : files_(validation.files()),
      requests_(std::move(requests)),
      input_scores_(validation.size()),
      hashes_(validation.size()) {
  if (!requests_.scorers.empty()) external_.emplace(read_scorers(requests_.scorers, validation));
  if (!requests_.folder.empty()) saved_.emplace(requests_.folder, files_, recipe.table("data"));
  validation.listen([this](Index example, const AudioPreview& audio) { hear(example, audio); });
}

void AudioEvaluation::hear(Index example, const AudioPreview& audio) {
  const auto& [noisy, enhanced, clean] = audio;
  input_scores_[example] = audio_scores(clean.channels, noisy.channels, clean.rate);
  for (Metric& score : input_scores_[example]) score.name.insert(0, kInputPrefix);
  for (std::size_t c = 0; c < clean.channels.size(); ++c) {
    hashes_[example] = stable_hash(fmt::format("{} {} {}", hashes_[example],
                                               stable_hash(bytes_in(clean.channels[c])),
                                               stable_hash(bytes_in(noisy.channels[c]))));
    if ((saved_ || external_) && !all_finite(enhanced.channels[c])) {
      throw Error("the model's output for {} is not finite", files_.path(example));
    }
  }
  if (saved_) saved_->add(example, enhanced);
  if (external_) external_->add(example, audio);
}

void AudioEvaluation::complete(Evaluation& evaluation, double timeout_seconds) const {
  evaluation.origin.data =
      fmt::format("{:016x}", stable_hash(fmt::format("{}", fmt::join(hashes_, " "))));
  evaluation.add(input_scores_);
  if (saved_) {
    notice(fmt::format("wrote {} to {}", counted(saved_->size(), "file"), requests_.folder));
  }
  if (!external_) return;
  evaluation.add(external_->run(evaluation.details, timeout_seconds));
  for (const ExternalScorer& scorer : external_->scorers()) {
    evaluation.origin.external[scorer.name()] = scorer.command();
  }
}

}  // namespace tutti
