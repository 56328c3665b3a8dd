#include "tasks/enhance_validation.h"

#include "data/channels.h"
#include "metrics/audio_scorer.h"
#include "metrics/audio_scores.h"

namespace tutti {
namespace {

std::optional<double> input_si_sdr(const AudioPreview& audio) {
  std::vector<Metrics> channels(audio.clean.channels.size());
  for (std::size_t c = 0; c < channels.size(); ++c) {
    channels[c] = {{"si_sdr", si_sdr(audio.clean.channels[c], audio.noisy.channels[c])}};
  }
  return mean_of(channels).front().value;
}

}  // namespace

std::vector<Monitor> enhance_monitors() {
  std::vector<Monitor> monitors;
  monitors.reserve(kAudioScores.size() + 1);
  for (const AudioScore& score : kAudioScores) {
    monitors.push_back({score.name, score.higher_is_better});
  }
  monitors.insert(monitors.begin() + 1, {"si_sdr_gain", true});
  return monitors;
}

Metrics with_gain(Metrics scores, std::optional<double> input_si_sdr) {
  std::optional<double> gain = value_of(scores, "si_sdr");
  if (gain) *gain -= input_si_sdr.value();
  scores.insert(scores.begin() + 1, {"si_sdr_gain", gain});
  return scores;
}

// The loss's terms, and then for each score whether it is defined, and its value.
Index EnhanceValidation::width() const {
  return losses_.term_count() + 2 * (std::ssize(kAudioScores) + 1);
}

Shape EnhanceValidation::shape_of(const Example& example) const {
  const Index channels = model_.signature().outputs;
  return {1, std::ssize(example.clean) / channels, channels};
}

AudioPreview EnhanceValidation::audio_of(const Example& example, const Samples& estimate) const {
  const auto split = [&](const Samples& samples) {
    return Audio{files_.rate(), separated(samples, model_.signature().outputs)};
  };
  return {split(example.noisy), split(estimate), split(example.clean)};
}

Measurement EnhanceValidation::load(Index example) const {
  const auto loaded = std::make_shared<const Example>(files_.load(example));
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  const Value estimate = model_.build(graph->input(shape_of(*loaded)));
  graph->keep(estimate);
  const Value terms = losses_.build(estimate, graph->input(shape_of(*loaded)), 1, files_.rate());
  const auto fetch = [=, this](const Evaluator& evaluator) -> Measurement::Score {
    return [=, this, row = evaluator.read<double>(terms), output = evaluator.read(estimate)] {
      return with_scores(row, audio_of(*loaded, output));
    };
  };
  return {std::move(graph), {loaded->noisy, loaded->clean}, fetch};
}

std::vector<double> EnhanceValidation::with_scores(std::vector<double> row,
                                                   const AudioPreview& audio) const {
  const Metrics scores = audio_scores(audio.clean.channels, audio.enhanced.channels, files_.rate());
  for (const Metric& score : with_gain(scores, input_si_sdr(audio))) {
    row.insert(row.end(), {score.value ? 1.0 : 0.0, score.value.value_or(0)});
  }
  return row;
}

Preview EnhanceValidation::preview(Index file, Evaluator& evaluator) const {
  const Example loaded = files_.load(file);
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  const Value estimate = model_.build(graph->input(shape_of(loaded)));
  graph->keep(estimate);
  evaluator.run(std::move(graph), {&loaded.noisy, 1});
  return audio_of(loaded, evaluator.read(estimate));
}

Metrics EnhanceValidation::describe(std::span<const double> row) const {
  Metrics metrics = losses_.describe(row);
  std::span<const double> rest = row.subspan(losses_.term_count());
  for (const Monitor& score : enhance_monitors()) {
    metrics.push_back({score.metric, rest[0] != 0 ? std::optional(rest[1]) : std::nullopt});
    rest = rest.subspan(2);
  }
  return metrics;
}

Metrics EnhanceValidation::summarise(std::span<const double> table) const {
  std::vector<Metrics> examples;
  for (ScoreDetails::File& file : details(table).files) examples.push_back(std::move(file.metrics));
  return mean_of(examples);
}

ScoreDetails EnhanceValidation::details(std::span<const double> table) const {
  ScoreDetails details;
  for (Index i = 0; i < size(); ++i) {
    details.files.push_back({files_.path(i), describe(table.subspan(i * width(), width()))});
  }
  return details;
}

}  // namespace tutti
