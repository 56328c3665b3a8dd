#include "tasks/enhance/enhance_validation.h"

#include <array>
#include <cmath>

#include "evaluate/file_evaluation.h"
#include "metrics/audio_scorer.h"
#include "metrics/audio_scores.h"
#include "sound/channels.h"
#include "tasks/experiment.h"

namespace tutti::tasks {
namespace {

Metrics audio_scores_of(const data::Audio& clean, const data::Audio& other) {
  return metrics::audio_scores(clean.channels, other.channels, clean.rate);
}

void append_slots(std::vector<double>& slots, const Metrics& metrics) {
  for (const Metric& metric : metrics)
    slots.insert(slots.end(), {metric.value ? 1.0 : 0.0, metric.value.value_or(0)});
}

/// The first `length` frames of each of a file's examples, without an estimate yet.
std::vector<evaluate::AudioPreview> read_examples(const data::WholeTracks& tracks, Index file,
                                                  Index length) {
  const data::ExampleTracks both = tracks.open(file);
  const Channels noisy = both.noisy.open()(length);
  const Channels clean = both.clean.open()(length);
  const Index rate = both.clean.rate;
  const Index count = tracks.split().channels.count;
  std::vector<evaluate::AudioPreview> examples;
  for (Index first = 0; first < both.clean.channels; first += count) {
    examples.push_back({{rate, channels_of(noisy, {first, count})},
                        {rate},
                        {rate, channels_of(clean, {first, count})}});
  }
  return examples;
}

}  // namespace

std::vector<engine::Monitor> enhance_monitors(const losses::LossSet& losses) {
  std::vector<engine::Monitor> monitors = loss_monitors(losses);
  const Index first = std::ssize(monitors);
  for (const metrics::AudioScore& score : metrics::kAudioScores) {
    monitors.push_back({score.name, score.higher_is_better});
  }
  monitors.insert(monitors.begin() + first + 1, {"si_sdr_gain", true});
  return monitors;
}

EnhanceValidation::EnhanceValidation(const models::Model& model, const losses::LossSet& losses,
                                     data::WholeFiles files, double level_db,
                                     ExternalValidation external)
    : model_(model),
      losses_(losses),
      tracks_(std::move(files)),
      level_db_(level_db),
      chunk_seconds_(infer::default_chunk_seconds(model, model.signature().sample_rate)),
      external_(external),
      inputs_(tracks_.files().size()) {
  const std::string input = metrics::kInputPrefix;
  for (const engine::Monitor& monitor : enhance_monitors(losses))
    metrics_.push_back(monitor.metric);
  for (const metrics::AudioScore& score : metrics::kAudioScores)
    metrics_.push_back(input + score.name);
  if (external_.scores == nullptr) return;
  for (const evaluate::ExternalScorer& scorer : external_.scores->scorers()) {
    metrics_.insert(metrics_.end(), {scorer.name(), input + scorer.name()});
  }
  try_scorers();
}

void EnhanceValidation::try_scorers() const {
  constexpr Index kTried = 4;
  constexpr Index kLongestSeconds = 30;
  const Index count = std::min(tracks_.size(), kTried);
  std::vector<evaluate::ScoredExample> examples;
  for (Index i = 0; i < count; ++i) {
    const Index file = i * tracks_.size() / count;
    const Index length =
        std::min(tracks_.split().recordings[file].clean.length(), kLongestSeconds * files().rate());
    const evaluate::AudioPreview audio = read_examples(tracks_, file, length).front();
    external_.scores->add(i, {data::track_of(audio.clean), data::track_of(audio.noisy)});
    examples.push_back({i, files().path(tracks_.examples(file).first)});
  }
  external_.scores->run(examples, {external_.timeout_seconds, 1},
                        evaluate::ExternalScores::Silence::Refused);
}

void EnhanceValidation::append_example(std::vector<double>& slots, const Metrics& enhanced,
                                       const Metrics& input) const {
  const std::size_t first = slots.size();
  append_slots(slots, enhanced);
  append_slots(slots, input);
  slots.resize(first + width());
}

void EnhanceValidation::complete(std::span<const Index> items, std::span<double> scores,
                                 int threads, const std::function<void()>& go_on) const {
  if (external_.scores == nullptr) return;
  std::vector<evaluate::ScoredExample> examples;
  for (const Index file : items) {
    const Range own = tracks_.examples(file);
    for (Index i = own.first; i < own.end(); ++i) examples.push_back({i, files().path(i)});
  }
  // A replica may have only files that no scorer can take.
  const std::vector<Metrics> given =
      external_.scores->run(examples, {external_.timeout_seconds, threads, go_on},
                            evaluate::ExternalScores::Silence::Allowed);
  for (std::size_t i = 0; i < given.size(); ++i) {
    std::vector<double> slots;
    append_slots(slots, given[i]);
    std::ranges::copy_backward(slots, scores.begin() + (examples[i].number + 1) * width());
  }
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
      const std::array inputs{interleaved(audio.noisy.channels), interleaved(audio.clean.channels)};
      if (losses.empty()) {
        evaluator.run(std::move(*plan), inputs);
      } else {
        go_on();
        evaluator.run_again(inputs);
      }
      audio.enhanced.channels =
          separated(evaluator.read(estimate), std::ssize(audio.clean.channels));
      losses.push_back(losses_.describe(evaluator.read<double>(terms)));
    }
    return [this, examples, losses, first = tracks_.examples(file).first] {
      std::vector<double> slots;
      for (Index i = 0; i < std::ssize(losses); ++i) {
        const auto& [noisy, enhanced, clean] = (*examples)[i];
        Metrics& input = inputs_[first + i];
        if (input.empty()) input = audio_scores_of(clean, noisy);
        Metrics own = losses[i];
        std::ranges::move(
            evaluate::with_gain(audio_scores_of(clean, enhanced), value_of(input, "si_sdr")),
            std::back_inserter(own));
        append_example(slots, own, input);
        if (external_.scores == nullptr) continue;
        external_.scores->add(
            first + i, {data::track_of(clean), data::track_of(enhanced), data::track_of(noisy)});
      }
      return slots;
    };
  };
}

engine::Measurement EnhanceValidation::in_pieces(Index file) const {
  return [this, file, tracks = tracks_.open(file)](
             Evaluator& evaluator, const std::function<void()>& go_on) -> engine::Score {
    infer::Enhancer enhancer(model_, tracks_.split().channels, level_db_, evaluator);
    std::optional<evaluate::SpooledAudio> spooled;
    if (external_.scores != nullptr) spooled.emplace(tracks.clean);
    const auto hear = [&](const evaluate::AudioPreview& piece) {
      if (spooled) spooled->add(piece);
      go_on();
    };
    const std::vector<evaluate::ExampleScores> examples = evaluate::evaluate_file(
        tracks, enhancer, {.chunk_seconds = chunk_seconds_}, losses_, evaluator, hear);
    const Index together = tracks_.split().channels.count;
    std::vector<double> slots;
    for (Index i = 0; i < std::ssize(examples); ++i) {
      append_example(slots, examples[i].enhanced, examples[i].input);
      if (spooled)
        external_.scores->add(tracks_.examples(file).first + i,
                              spooled->tracks({i * together, together}));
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
  evaluator.run(std::move(graph), std::array{interleaved(audio.noisy.channels)});
  audio.enhanced.channels = separated(evaluator.read(estimate), channels);
  return audio;
}

Metrics EnhanceValidation::summarise(std::span<const double> scores) const {
  std::vector<Metrics> examples;
  for (evaluate::ScoreDetails::File& file : details(scores).files)
    examples.push_back(std::move(file.metrics));
  Metrics means = mean_of(examples);
  std::erase_if(means,
                [](const Metric& mean) { return mean.name.starts_with(metrics::kInputPrefix); });
  return means;
}

evaluate::ScoreDetails EnhanceValidation::details(std::span<const double> scores) const {
  evaluate::ScoreDetails details;
  for (Index i = 0; i < files().size(); ++i) {
    Metrics& metrics =
        details.files.emplace_back(evaluate::ScoreDetails::File{files().path(i)}).metrics;
    for (const std::string& name : metrics_) {
      metrics.push_back({name, scores[0] != 0 ? std::optional(scores[1]) : std::nullopt});
      scores = scores.subspan(2);
    }
  }
  return details;
}

}  // namespace tutti::tasks
