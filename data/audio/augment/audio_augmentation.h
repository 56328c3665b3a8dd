// Random changes to a training example of speech.
#pragma once

#include "data/audio/clip.h"
#include "data/audio/mixing/noise.h"
#include "data/corpus/sources.h"

namespace tutti::data {

/// An example in the making. Its signals have one shape, and its noise is `noisy` - `speech`.
struct Mixture {
  Channels noisy;
  /// As it is in `noisy`.
  Channels speech;
  /// What the model should give.
  Channels clean;
  std::string origin;

  Index length() const { return std::ssize(noisy.front()); }
  void shorten(Index length);
  /// Each of these leaves the other part of `noisy` as it is. `change` may shorten its signal.
  void change_noise(const std::function<void(Channels&)>& change);
  /// In the target too.
  void change_speech(const std::function<void(Channels&)>& change);
};

/// What a change may draw on beside the example.
struct Surroundings {
  Index rate = 0;
  /// The files of its own `responses`.
  std::span<const Clip> responses;
  /// The split's `noise`.
  std::span<const NoiseSource> noise;
  /// The rest only in training. One channel of speech, from anywhere in the split.
  std::function<Samples(Index length, Random& random)> any_speech;
  /// The example that takes this one's place when `key` shuffles their batch, as the changes
  /// before this one leave it.
  std::function<Mixture(std::uint64_t key)> batch_mate;
};

class AudioAugmentation {
 public:
  virtual ~AudioAugmentation() = default;

  virtual void apply(Mixture& mixture, const Surroundings& around, Random& random) const = 0;
  virtual double usual_probability() const { return 1; }
  /// Whether it does harm that the model should undo.
  virtual bool degrades() const { return false; }
  /// Whether that is to take away the top of the band.
  virtual bool cuts_treble() const { return false; }
  /// Whether all examples of a batch get the same random numbers.
  virtual bool spans_batch() const { return false; }
  /// Whether it moves samples in time, draws on other examples, or may leave nothing to score.
  virtual bool is_for_training() const { return false; }
  virtual bool draws_noise() const { return false; }
  /// The most samples that it takes away, where it is to leave `length`. So many more are read.
  virtual Index margin(Index /*length*/) const { return 0; }
  virtual Sources responses() const { return {}; }
};

struct AugmentStep {
  std::shared_ptr<const AudioAugmentation> change;
  double probability;
};

/// A split's `augment` list.
std::vector<AugmentStep> read_audio_augmentations(const recipe::Table& split, Index rate);

}  // namespace tutti::data
