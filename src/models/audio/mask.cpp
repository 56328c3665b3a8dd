#include "models/audio/mask.h"

#include "models/audio/spectral_keys.h"
#include "nn/layers.h"
#include "ops/elementwise/activation.h"
#include "ops/shape/crop.h"
#include "ops/spectral/spectrum.h"

namespace tutti::models {
namespace {

struct MaskOptions {
  ops::FrameSizes frames;
  double compression;
  Index hidden;
  Index layers;
};

class SpectralMask final : public Architecture {
 public:
  explicit SpectralMask(const MaskOptions& options) : options_(options) {}

  Value build(const nn::Builder& net, Value noisy, Index outputs) const override {
    const MaskOptions& o = options_;
    const Value spectrum = ops::stft(noisy, o.frames);
    Value x = ops::magnitudes(spectrum, static_cast<float>(o.compression));
    x = nn::linear(net / "encoder", x, o.hidden);
    x = nn::gru(net / "gru", x, {.hidden = o.hidden, .layers = o.layers});
    x = ops::sigmoid(nn::linear(net / "decoder", x, outputs * o.frames.bins()));
    return ops::cut_time(ops::inverse_stft(ops::apply_mask(spectrum, x), o.frames), noisy.length());
  }

 private:
  MaskOptions options_;
};

}  // namespace

std::unique_ptr<Architecture> make_mask(const recipe::Table& table) {
  const MaskOptions options{.frames = read_frame_sizes(table),
                            .compression = table.number("compression", 0.3, kCompression),
                            .hidden = table.integer("hidden", 128, kChannels),
                            .layers = table.integer("layers", 2, {1, 16})};
  table.finish();
  return std::make_unique<SpectralMask>(options);
}

}  // namespace tutti::models
