// What every architecture provides.
#pragma once

#include <memory>

#include "models/audio/normalization.h"
#include "nn/layers.h"
#include "nn/norms.h"
#include "recipe/table.h"

namespace tutti::models {

class Architecture {
 public:
  virtual ~Architecture() = default;

  /// `outputs` is the number of logits, or a waveform's channels. The parameters must not depend on
  /// the number of examples, nor on a waveform's length.
  virtual Value build(const nn::Builder& net, Value x, Index outputs) const = 0;

  /// Changes freshly drawn weights, where the architecture has a rule of its own.
  virtual void adjust(const ParameterLayout& /*layout*/, std::span<float> /*weights*/,
                      std::uint64_t /*seed*/) const {}

  /// Reads the keys whose defaults depend on the form of the weights that it will load. It is given
  /// the names of their tensors, and none if it starts afresh.
  virtual void suit_weights(const recipe::Table& /*table*/,
                            const std::vector<std::string>& /*names*/) {}

  /// Long files go in chunks that suit the memory, but no shorter than this.
  virtual double least_chunk_seconds() const { return 1; }

  /// What a model that starts afresh gets.
  virtual Normalization fresh_normalization() const { return Normalization::Running; }
  /// What its authors' weights expect, and what they add to the level that scales the output.
  virtual Normalization own_normalization() const { return Normalization::None; }
  virtual float output_offset() const { return kLevelOffset; }

  /// What the names start with of the parameters that depend on the number of classes.
  virtual std::optional<std::string> head() const { return std::nullopt; }
};

/// `momentum` and `eps`.
inline ops::BatchNormOptions read_batch_norm(const recipe::Table& table) {
  return {table.number("momentum", 0.1, {0, 1}), table.number("eps", 1e-5, recipe::kPositive)};
}

constexpr recipe::Bounds kChannels{1, 16384};

}  // namespace tutti::models
