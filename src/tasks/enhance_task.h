// Trains a model to turn noisy waveforms into clean ones.
#pragma once

#include <map>
#include <mutex>

#include "data/examples.h"
#include "data/level_meter.h"
#include "engine/task.h"
#include "tasks/enhance_recipe.h"

namespace tutti {

/// The graph of the task, whatever feeds it. Without a model, the noisy input is the estimate.
class WaveformTask : public Task {
 public:
  explicit WaveformTask(const EnhanceRecipe& recipe) : recipe_(recipe) {}

  std::vector<float> initial_weights() const override;
  Value build(Graph& graph, Index examples, double scale) const override;
  Metrics describe(std::span<const double> terms) const override;
  std::string size_keys() const override { return "data.segment_seconds or the model's size"; }

 protected:
  /// Pads each example to the segment's length.
  ShardInputs pack(const std::vector<Example>& examples, Index step, Index epoch,
                   std::span<const Index> numbers) const;

 private:
  const EnhanceRecipe& recipe_;
};

Segments segments_of(const EnhanceRecipe& recipe, Split split);

/// On a corpus.
class EnhanceTask final : public WaveformTask {
 public:
  EnhanceTask(const EnhanceRecipe& recipe, Corpus corpus, double level_db = kUsualLevelDb);

  Index epoch_size() const override { return segments_.size(); }
  ShardInputs load(Index step, Index epoch, std::span<const Index> examples) const override;
  std::string origin(Index epoch, Index example) const override {
    return segments_.load(epoch, example).origin;
  }
  const Validation* validation() const override { return validation_.get(); }
  Index limit_cache(Index bytes, Index examples) const override;

 private:
  std::shared_ptr<AudioCache> cache_;
  Index valid_bytes_;
  Segments segments_;
  std::unique_ptr<Validation> validation_;
};

/// On generated signals of the recipe's shape, made once, so that timings hold no loading.
class GeneratedTask final : public WaveformTask {
 public:
  explicit GeneratedTask(const EnhanceRecipe& recipe);

  Index epoch_size() const override { return epoch_size_; }
  ShardInputs load(Index step, Index epoch, std::span<const Index> examples) const override;

 private:
  /// Of one example, over all its channels.
  Index samples_;
  Index epoch_size_;
  mutable std::mutex mutex_;
  /// By the number of examples. Made on first use, after the run is known to fit in memory.
  mutable std::map<std::size_t, ShardInputs> shards_;
};

}  // namespace tutti
