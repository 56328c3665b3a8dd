// A trained model, ready to clean recordings.
#pragma once

#include "data/channels.h"
#include "graph/evaluator.h"
#include "models/model.h"
#include "models/safetensors.h"

namespace tutti {

class Enhancer {
 public:
  Enhancer(const SafetensorsReader& model_file, Device& device);

  Index sample_rate() const { return sample_rate_; }
  const ChannelLayout& channels() const { return channels_; }

  /// The result has the input's rate, length and channels, which must suit the layout.
  Audio enhance(Audio audio);

 private:
  Enhancer(const SafetensorsReader& model_file, const Table& recipe, Device& device);

  /// One example, at any rate.
  Channels run(Channels signal, Index rate);

  Index sample_rate_;
  ChannelLayout channels_;
  Model model_;
  Buffer weights_;
  Evaluator evaluator_;
};

}  // namespace tutti
