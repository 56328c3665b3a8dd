#include "models/mask.h"

#include "models/spectral_keys.h"
#include "ops/activation.h"
#include "ops/layers.h"
#include "ops/resize_time.h"
#include "ops/spectrum.h"

namespace tutti {
namespace {

struct MaskOptions {
  FrameSizes frames;
  double compression;
  Index hidden;
  Index layers;
};

class SpectralMask final : public Architecture {
 public:
  explicit SpectralMask(const MaskOptions& options) : options_(options) {}

  Value build(const Builder& net, Value noisy, Index outputs) const override {
    const MaskOptions& o = options_;
    const Value spectrum = stft(noisy, o.frames);
    Value x = magnitudes(spectrum, static_cast<float>(o.compression));
    x = linear(net / "encoder", x, o.hidden);
    x = gru(net / "gru", x, {.hidden = o.hidden, .layers = o.layers});
    x = sigmoid(linear(net / "decoder", x, outputs * o.frames.bins()));
    return cut_time(inverse_stft(apply_mask(spectrum, x), o.frames), noisy.length());
  }

 private:
  MaskOptions options_;
};

}  // namespace

std::unique_ptr<Architecture> make_mask(const Table& table) {
  const MaskOptions options{.frames = read_frame_sizes(table),
                            .compression = table.number("compression", 0.3, kCompression),
                            .hidden = table.integer("hidden", 128, kChannels),
                            .layers = table.integer("layers", 2, {1, 16})};
  table.finish();
  return std::make_unique<SpectralMask>(options);
}

}  // namespace tutti
