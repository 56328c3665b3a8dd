#include "tasks/enhance/enhance_task.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/terminal.h"
#include "data/audio/audio_cache.h"
#include "ops/elementwise/dropout.h"
#include "ops/elementwise/mask_padding.h"
#include "tasks/enhance/enhance_validation.h"

namespace tutti::tasks {

std::vector<float> WaveformTask::initial_weights() const {
  const std::uint64_t seed = recipe_.train.seed;
  std::vector<float> weights =
      recipe_.model ? recipe_.model->initial_weights(seed) : std::vector<float>();
  std::ranges::copy(recipe_.trained.of_phase(1).initial_weights(seed), std::back_inserter(weights));
  return weights;
}

Value WaveformTask::build(Graph& graph, Index examples, double scale) const {
  const Shape shape{examples, recipe_.data.segment, recipe_.data.channels.count};
  const Value noisy = recipe_.model ? graph.input(shape) : graph.differentiable_input(shape);
  const Value clean = graph.input(shape);
  const Value lengths = graph.input({examples});
  graph.declare_random_keys(examples);
  const Value estimate =
      recipe_.model ? ops::mask_padding(recipe_.model->build(noisy), lengths) : noisy;
  const auto ramp = recipe_.phase_warmup_steps > 0 ? std::optional(graph.input({1})) : std::nullopt;
  return recipe_.losses.build_for_training(estimate, clean, scale, recipe_.data.sample_rate, ramp);
}

Metrics WaveformTask::describe(std::span<const double> terms, int phases) const {
  return recipe_.losses.describe_training(terms, phases);
}

engine::ShardInputs WaveformTask::pack(const std::vector<data::Example>& examples, Index step,
                                       Index epoch, std::span<const Index> numbers) const {
  const Index channels = recipe_.data.channels.count;
  const Index segment = recipe_.data.segment * channels;
  auto inputs = std::make_shared<std::vector<Samples>>(3);
  Samples& noisy = (*inputs)[0];
  Samples& clean = (*inputs)[1];
  Samples& lengths = (*inputs)[2];
  noisy.resize(std::ssize(examples) * segment);
  clean.resize(noisy.size());
  for (Index i = 0; i < std::ssize(examples); ++i) {
    std::ranges::copy(examples[i].noisy, noisy.begin() + i * segment);
    std::ranges::copy(examples[i].clean, clean.begin() + i * segment);
    const Index length = std::ssize(examples[i].clean) / channels;
    lengths.push_back(static_cast<float>(length));
  }
  inputs->push_back(ops::random_keys(recipe_.train.seed, epoch, numbers));
  if (const Index warmup = recipe_.phase_warmup_steps; warmup > 0) {
    // A high power, since a spectral term's gradient can be a hundred times that of L1.
    const float share = static_cast<float>(std::min(step, warmup)) / static_cast<float>(warmup);
    inputs->push_back({share * share * share * share});
  }
  return inputs;
}

data::Segments segments_of(const EnhanceRecipe& recipe, data::Split split) {
  return {std::move(split),
          {.length = recipe.data.segment,
           .seed = recipe.train.seed,
           .stride = recipe.data.stride,
           .batch_size = recipe.train.batch_size}};
}

EnhanceTask::EnhanceTask(const EnhanceRecipe& recipe, data::Corpus corpus, double level_db,
                         const evaluate::ExternalScores* external)
    : WaveformTask(recipe),
      cache_(corpus.cache),
      valid_bytes_(corpus.valid.decoded_bytes(std::ssize(corpus.valid.recordings))),
      segments_(segments_of(recipe, std::move(corpus.train))) {
  const Index steps =
      recipe.train.length.steps(ceil_div(segments_.size(), recipe.train.batch_size));
  if (steps < recipe.phase_warmup_steps && recipe.losses.has_phase_blind_terms()) {
    notice(fmt::format(
        "the run ends before the terms that are blind to phase have their full weight, at step {}; "
        "train longer, or lower train.phase_warmup_steps",
        recipe.phase_warmup_steps));
  }
  if (corpus.valid.recordings.empty()) return;
  validation_ = std::make_unique<EnhanceValidation>(
      recipe.model.value(), recipe.losses, data::WholeFiles(std::move(corpus.valid)), level_db,
      ExternalValidation{external, recipe.train.timeout_seconds});
}

Index EnhanceTask::limit_cache(Index bytes, Index examples) const {
  return std::min(cache_->limit_to(bytes),
                  segments_.split().decoded_bytes(examples) + valid_bytes_);
}

engine::ShardInputs EnhanceTask::load(Index step, Index epoch,
                                      std::span<const Index> examples) const {
  std::vector<data::Example> loaded;
  for (const Index number : examples) loaded.push_back(segments_.load(epoch, number));
  return pack(loaded, step, epoch, examples);
}

// One epoch lasts the whole run, so nothing is saved in between.
GeneratedTask::GeneratedTask(const EnhanceRecipe& recipe)
    : WaveformTask(recipe),
      samples_(recipe.data.segment * recipe.data.channels.count),
      epoch_size_(recipe.train.batch_size * recipe.train.length.count) {}

engine::ShardInputs GeneratedTask::load(Index /*step*/, Index epoch,
                                        std::span<const Index> examples) const {
  const std::lock_guard lock(mutex_);
  engine::ShardInputs& shard = shards_[examples.size()];
  if (shard) return shard;
  Random random(0, "generated");
  std::vector<data::Example> generated(examples.size(), {Samples(samples_), Samples(samples_)});
  for (data::Example& example : generated) {
    random.fill_uniform(example.clean, -0.2, 0.2);
    random.fill_uniform(example.noisy, -0.1, 0.1);
    std::ranges::transform(example.noisy, example.clean, example.noisy.begin(), std::plus());
  }
  return shard = pack(generated, recipe::kMaxSteps, epoch, examples);
}

}  // namespace tutti::tasks
