// Transforms, resampling, and what works on complex values.
#include <array>

#include "core/error.h"
#include "models/audio/spectral_keys.h"
#include "models/layers/layer_keys.h"
#include "models/layers/layer_types.h"
#include "ops/spectral/sinc_resample.h"
#include "ops/spectral/spectrum.h"

namespace tutti::models {
namespace {

template <Value (*kResample)(Value)>
Layer read_resampling(const recipe::Table& /*table*/) {
  return plain([](Value x) { return kResample(of_rank(x, 1)); });
}

Layer read_magnitude(const recipe::Table& table) {
  const auto exponent = static_cast<float>(table.number("compression", 1, kCompression));
  return plain([=](Value x) { return ops::magnitudes(x, exponent); });
}

ops::FrameSizes read_frames(const recipe::Table& table) {
  ops::FrameSizes sizes = read_frame_sizes(table);
  sizes.window = ops::window_named(
      table.choice("window", "sqrt_hann", {ops::kWindowNames.begin(), ops::kWindowNames.end()}));
  return sizes;
}

Layer read_stft(const recipe::Table& table) {
  const ops::FrameSizes sizes = read_frames(table);
  const bool frequency_axis = table.flag("frequency_axis", false);
  return plain([=](Value x) {
    const Value spectrum = ops::stft(of_rank(x, 1), sizes);
    return frequency_axis ? ops::with_frequency_axis(spectrum, sizes.bins()) : spectrum;
  });
}

Layer read_inverse_stft(const recipe::Table& table) {
  return plain([sizes = read_frames(table)](Value x) {
    if (x.rank() != 4) return ops::inverse_stft(of_rank(x, 1), sizes);
    if (x.extent(2) != sizes.bins()) {
      throw InputError("an fft_size of {} needs {} frequencies, but it gets {}", sizes.fft_size,
                       sizes.bins(), to_text(x.shape()));
    }
    return ops::inverse_stft(ops::without_frequency_axis(x), sizes);
  });
}

Layer read_compress(const recipe::Table& table) {
  const auto exponent = static_cast<float>(
      table.number("exponent", recipe::kRequired, {.low = 0, .high = 10, .exclude_low = true}));
  return plain([=](Value x) { return ops::compress(x, exponent); });
}

}  // namespace

void inherit_frames(const recipe::Table& inverse, const recipe::Table& transform) {
  for (const char* key : {"fft_size", "hop"})
    inverse.integer(key, transform.integer(key, recipe::kRequired, {}), {});
  inverse.text("window", transform.text("window", recipe::kRequired));
}

std::span<const LayerType> spectral_layers() {
  static constexpr auto kTypes = std::to_array<LayerType>({
      {"stft", read_stft},
      {"istft", read_inverse_stft},
      {"magnitude", read_magnitude},
      {"phase", read_plain<ops::phases>},
      {"compress", read_compress},
      {"polar", read_merge<ops::polar>},
      {"apply_mask", read_merge<ops::apply_mask>},
      {"complex_multiply", read_merge<ops::complex_multiply>},
      {"double_rate", read_resampling<ops::double_rate>},
      {"halve_rate", read_resampling<ops::halve_rate>},
  });
  return kTypes;
}

}  // namespace tutti::models
