// Trains a model to turn noisy waveforms into clean ones.
#pragma once

#include <map>
#include <mutex>

#include "data/audio/examples.h"
#include "engine/task.h"
#include "evaluate/external_scores.h"
#include "evaluate/scoring.h"
#include "sound/level_meter.h"
#include "tasks/enhance/enhance_recipe.h"

namespace tutti::tasks {

/// The graph of the task, whatever feeds it. Without a model, the noisy input is the estimate.
class WaveformTask : public engine::Task {
 public:
  explicit WaveformTask(const EnhanceRecipe& recipe) : recipe_(recipe) {}

  std::vector<float> initial_weights() const override;
  Value build(Graph& graph, Index examples, double scale) const override;
  Metrics describe(std::span<const double> terms, int phases) const override;
  std::string size_keys() const override { return "data.segment_seconds or the model's size"; }

 protected:
  /// Pads each example to the segment's length.
  engine::ShardInputs pack(const std::vector<data::Example>& examples, Index step, Index epoch,
                           std::span<const Index> numbers) const;

 private:
  const EnhanceRecipe& recipe_;
};

data::Segments segments_of(const EnhanceRecipe& recipe, data::Split split);

/// On a corpus.
class EnhanceTask final : public WaveformTask {
 public:
  EnhanceTask(const EnhanceRecipe& recipe, data::Corpus corpus, double level_db = kUsualLevelDb,
              const evaluate::ExternalScores* external = nullptr);

  Index epoch_size() const override { return segments_.size(); }
  engine::ShardInputs load(Index step, Index epoch, std::span<const Index> examples) const override;
  std::string origin(Index epoch, Index example) const override {
    return segments_.load(epoch, example).origin;
  }
  const evaluate::Scoring* validation() const override { return validation_.get(); }
  Index limit_cache(Index bytes, Index examples) const override;

 private:
  std::shared_ptr<data::AudioCache> cache_;
  Index valid_bytes_;
  data::Segments segments_;
  std::unique_ptr<evaluate::Scoring> validation_;
};

/// On generated signals of the recipe's shape, made once, so that timings hold no loading.
class GeneratedTask final : public WaveformTask {
 public:
  explicit GeneratedTask(const EnhanceRecipe& recipe);

  Index epoch_size() const override { return epoch_size_; }
  engine::ShardInputs load(Index step, Index epoch, std::span<const Index> examples) const override;

 private:
  /// Of one example, over all its channels.
  Index samples_;
  Index epoch_size_;
  mutable std::mutex mutex_;
  /// By the number of examples. Made on first use, after the run is known to fit in memory.
  mutable std::map<std::size_t, engine::ShardInputs> shards_;
};

}  // namespace tutti::tasks
