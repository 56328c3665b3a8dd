// What a model gives, and so which architectures and losses suit it.
#pragma once

namespace tutti {

enum class Domain {
  /// [examples, time, channels], like the input.
  Waveforms,
  /// Logits [examples, classes].
  Classes,
  /// Logits [examples, height, width, classes]; for binary masks, one logit.
  Masks,
};

}  // namespace tutti
