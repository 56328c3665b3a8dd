// A trained model, ready to clean recordings.
#pragma once

#include "graph/evaluator.h"
#include "infer/audio_model.h"
#include "infer/model_stream.h"
#include "models/model.h"
#include "sound/channels.h"
#include "weights/safetensors.h"

namespace tutti::infer {

/// One for each thread.
class Enhancer {
 public:
  Enhancer(const weights::SafetensorsReader& model_file, Device& device);
  /// With the options of `recipe`, in place of those in the file.
  Enhancer(const weights::SafetensorsReader& model_file, const recipe::Table& recipe,
           Device& device);

  /// On the weights of `trainer`, which must outlive it.
  Enhancer(models::Model model, ChannelLayout channels, double level_db, const Evaluator& trainer);

  const models::Model& model() const { return model_; }
  Index sample_rate() const { return sample_rate_; }
  /// Of the input that it was trained on.
  double level_db() const { return trained_.level_db; }
  bool extends_bandwidth() const { return trained_.extends_bandwidth; }
  const ChannelLayout& channels() const { return channels_; }

  /// One whole example, at the model's rate.
  Channels run(const Channels& signal);

  /// Completes "the model cannot stream: "; nothing if it can.
  std::optional<std::string> why_not_streamable() const {
    return infer::why_not_streamable(model_);
  }
  /// For one example, at the model's rate. Several may be open at once, but none may outlive this.
  std::unique_ptr<ModelStream> stream(const StreamOptions& options = {}) {
    return std::make_unique<ModelStream>(model_, device_, evaluator_.weights(), options);
  }

 private:
  Device& device_;
  Index sample_rate_;
  ChannelLayout channels_;
  TrainedOn trained_;
  models::Model model_;
  Buffer weights_;
  Evaluator evaluator_;
};

}  // namespace tutti::infer
