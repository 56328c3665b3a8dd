#include "tasks/enhance/enhance_validation.h"

#include <array>
#include <cmath>

#include "data/audio/channels.h"
#include "evaluate/file_evaluation.h"
#include "metrics/audio_scorer.h"
#include "metrics/audio_scores.h"
#include "tasks/experiment.h"

namespace tutti::tasks {
namespace {

std::optional<double> input_si_sdr(const evaluate::AudioPreview& audio) {
  std::vector<Metrics> channels(audio.clean.channels.size());
  for (std::size_t c = 0; c < channels.size(); ++c) {
    channels[c] = {{"si_sdr", metrics::si_sdr(audio.clean.channels[c], audio.noisy.channels[c])}};
  }
  return mean_of(channels).front().value;
}

Metrics scores_with_gain(const evaluate::AudioPreview& audio) {
  return evaluate::with_gain(
      metrics::audio_scores(audio.clean.channels, audio.enhanced.channels, audio.clean.rate),
      input_si_sdr(audio));
}

void append_slots(std::vector<double>& slots, const Metrics& metrics) {
  for (const Metric& metric : metrics)
    slots.insert(slots.end(), {metric.value ? 1.0 : 0.0, metric.value.value_or(0)});
}

/// The first `length` frames of each of a file's examples, without an estimate yet.
std::vector<evaluate::AudioPreview> read_examples(const data::WholeTracks& tracks, Index file,
                                                  Index length) {
  const data::ExampleTracks both = tracks.open(file);
  const data::Channels noisy = both.noisy.open()(length);
  const data::Channels clean = both.clean.open()(length);
  const Index rate = both.clean.rate;
  const Index count = tracks.split().channels.count;
  std::vector<evaluate::AudioPreview> examples;
  for (Index first = 0; first < both.clean.channels; first += count) {
    examples.push_back({{rate, data::channels_of(noisy, {first, count})},
                        {rate},
                        {rate, data::channels_of(clean, {first, count})}});
  }
  return examples;
}

}  // namespace

std::vector<engine::Monitor> enhance_monitors() {
  std::vector<engine::Monitor> monitors;
  monitors.reserve(metrics::kAudioScores.size() + 1);
  for (const metrics::AudioScore& score : metrics::kAudioScores) {
    monitors.push_back({score.name, score.higher_is_better});
  }
  monitors.insert(monitors.begin() + 1, {"si_sdr_gain", true});
  return monitors;
}

EnhanceValidation::EnhanceValidation(const models::Model& model, const losses::LossSet& losses,
                                     data::WholeFiles files, double level_db)
    : model_(model),
      losses_(losses),
      tracks_(std::move(files)),
      level_db_(level_db),
      chunk_seconds_(infer::default_chunk_seconds(model, model.signature().sample_rate)),
      metrics_(loss_monitors(losses)) {
  std::ranges::move(enhance_monitors(), std::back_inserter(metrics_));
}

Range EnhanceValidation::slots(Index file) const {
  const Range examples = tracks_.examples(file);
  return {examples.first * width(), examples.count * width()};
}

EnhanceValidation::Pass EnhanceValidation::pass_for(Index length) const {
  const Shape shape{1, length, model_.signature().outputs};
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  const Value estimate = model_.build(graph->input(shape));
  graph->keep(estimate);
  const Value terms = losses_.build(estimate, graph->input(shape), 1, files().rate());
  return {std::move(graph), estimate, terms};
}

engine::Measurement EnhanceValidation::load(Index file, const Evaluator& planner) const {
  const bool fits = tracks_.split().recordings[file].clean.length() <=
                    std::llround(chunk_seconds_ * files().rate());
  return fits ? whole(file, planner) : in_pieces(file);
}

engine::Measurement EnhanceValidation::whole(Index file, const Evaluator& planner) const {
  const Index length = tracks_.split().recordings[file].clean.length();
  const auto examples =
      std::make_shared<std::vector<evaluate::AudioPreview>>(read_examples(tracks_, file, length));
  Pass pass = pass_for(length);
  const auto plan = std::make_shared<Plan>(planner.plan(std::move(pass.graph)));
  return [=, this, estimate = pass.estimate, terms = pass.terms](
             Evaluator& evaluator, const std::function<void()>& go_on) -> engine::Score {
    std::vector<Metrics> losses;
    for (evaluate::AudioPreview& audio : *examples) {
      const std::array inputs{data::interleaved(audio.noisy.channels),
                              data::interleaved(audio.clean.channels)};
      if (losses.empty()) {
        evaluator.run(std::move(*plan), inputs);
      } else {
        go_on();
        evaluator.run_again(inputs);
      }
      audio.enhanced.channels =
          data::separated(evaluator.read(estimate), std::ssize(audio.clean.channels));
      losses.push_back(losses_.describe(evaluator.read<double>(terms)));
    }
    return [examples, losses] {
      std::vector<double> slots;
      for (std::size_t i = 0; i < losses.size(); ++i) {
        append_slots(slots, losses[i]);
        append_slots(slots, scores_with_gain((*examples)[i]));
      }
      return slots;
    };
  };
}

engine::Measurement EnhanceValidation::in_pieces(Index file) const {
  return [this, tracks = tracks_.open(file)](Evaluator& evaluator,
                                             const std::function<void()>& go_on) -> engine::Score {
    infer::Enhancer enhancer(model_, tracks_.split().channels, level_db_, evaluator);
    std::vector<double> slots;
    for (const evaluate::ExampleScores& scores : evaluate::evaluate_file(
             tracks, enhancer, {.chunk_seconds = chunk_seconds_}, losses_, evaluator,
             [&](const evaluate::AudioPreview& /*piece*/) { go_on(); })) {
      append_slots(slots, scores.enhanced);
    }
    return [slots] { return slots; };
  };
}

engine::ValidationMemory EnhanceValidation::memory(const DeviceTraits& traits) const {
  // The three signals, and what the scores make of them.
  constexpr Index kCopies = 6;
  Index longest = 0;
  Index samples = 0;
  for (Index file = 0; file < size(); ++file) {
    const Index length = std::min<Index>(tracks_.split().recordings[file].clean.length(),
                                         std::llround(chunk_seconds_ * files().rate()));
    longest = std::max(longest, length);
    samples = std::max(samples, length * tracks_.examples(file).count * model_.signature().outputs);
  }
  return {make_plan(pass_for(longest).graph, traits, 1).arena_bytes,
          kCopies * bytes_of<float>(samples)};
}

evaluate::Preview EnhanceValidation::preview(Index example, Evaluator& evaluator) const {
  constexpr double kLongestPreviewSeconds = 10;
  const Index file = files().file_of(example);
  const Index length = std::min<Index>(
      tracks_.split().recordings[file].clean.length(),
      std::llround(std::min(chunk_seconds_, kLongestPreviewSeconds) * files().rate()));
  evaluate::AudioPreview audio =
      std::move(read_examples(tracks_, file, length)[example - tracks_.examples(file).first]);
  const Index channels = model_.signature().outputs;
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  const Value estimate = model_.build(graph->input({1, length, channels}));
  graph->keep(estimate);
  evaluator.run(std::move(graph), std::array{data::interleaved(audio.noisy.channels)});
  audio.enhanced.channels = data::separated(evaluator.read(estimate), channels);
  return audio;
}

Metrics EnhanceValidation::summarise(std::span<const double> scores) const {
  std::vector<Metrics> examples;
  for (evaluate::ScoreDetails::File& file : details(scores).files)
    examples.push_back(std::move(file.metrics));
  return mean_of(examples);
}

evaluate::ScoreDetails EnhanceValidation::details(std::span<const double> scores) const {
  evaluate::ScoreDetails details;
  for (Index i = 0; i < files().size(); ++i) {
    Metrics& metrics =
        details.files.emplace_back(evaluate::ScoreDetails::File{files().path(i)}).metrics;
    for (const engine::Monitor& each : metrics_) {
      metrics.push_back({each.metric, scores[0] != 0 ? std::optional(scores[1]) : std::nullopt});
      scores = scores.subspan(2);
    }
  }
  return details;
}

}  // namespace tutti::tasks
