// Compares the STFTs of two signals, at several resolutions, in one fused operation.
#pragma once

#include <optional>
#include <vector>

#include "graph/graph.h"
#include "losses/spectral/mel_filters.h"
#include "losses/waveform/waveform_loss.h"
#include "ops/spectral/window_function.h"

namespace tutti::losses {

struct Resolution {
  Index fft_size;
  Index hop;
  Index window;
  /// The bins to compare, unless they go through filters.
  Range band{0, fft_size / 2 + 1};
  std::optional<MelFilters> mel;
};

enum class Framing { Torch, TensorFlow };

struct SpectralOptions {
  std::vector<Resolution> resolutions;
  Framing framing = Framing::Torch;
  ops::WindowFunction window_function;
  /// The floor under each squared magnitude.
  float eps = 1e-7F;
  /// Whether the log and linear distances are squared.
  bool squared = false;
  /// Whether the linear distance is wanted.
  bool linear = false;
  /// The exponent, if the compressed errors are wanted.
  std::optional<float> compression;

  /// The largest reflect padding of any resolution.
  Index padding() const;
  /// How many means each resolution gives.
  Index means() const;
};

/// For signals [examples, time, 1], gives doubles [examples, resolutions · means]: the means over
/// all frames and bins of (M_est − M_ref)², M_ref² and the distance of log M_est from log M_ref;
/// then, with any but the plainest options, those that spectral_terms_kernels.h lists.
/// Of a piece, it gives the share of the frames that are centred in it.
Value spectral_means(Value estimate, Value reference, const SpectralOptions& options,
                     const LossPiece& piece);

}  // namespace tutti::losses
