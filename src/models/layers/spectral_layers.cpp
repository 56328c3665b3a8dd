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

ops::WindowFunction read_window(const recipe::Table& table) {
  return ops::window_named(
      table.choice("window", "sqrt_hann", {ops::kWindowNames.begin(), ops::kWindowNames.end()}));
}

Layer read_stft(const recipe::Table& table) {
  ops::FrameSizes sizes = read_frame_sizes(table);
  sizes.window = read_window(table);
  const bool frequency_axis = table.flag("frequency_axis", false);
  return {[=](const nn::Builder& /*net*/, Value x, LayerContext& context) {
    context.frames = sizes;
    const Value spectrum = ops::stft(of_rank(x, 1), sizes);
    return frequency_axis ? ops::with_frequency_axis(spectrum, sizes.bins()) : spectrum;
  }};
}

Layer read_inverse_stft(const recipe::Table& table) {
  const auto own = [&](const char* key, recipe::Bounds bounds) {
    return table.has(key) ? std::optional(table.integer(key, recipe::kRequired, bounds))
                          : std::nullopt;
  };
  const std::optional<Index> fft_size = own("fft_size", kFftSizes);
  const std::optional<Index> hop = own("hop", kHops);
  const auto window = table.has("window") ? std::optional(read_window(table)) : std::nullopt;
  return {[=](const nn::Builder& /*net*/, Value x, LayerContext& context) {
    const ops::FrameSizes last = context.frames.value_or(kUsualFrames);
    const ops::FrameSizes sizes{fft_size.value_or(last.fft_size), hop.value_or(last.hop),
                                window.value_or(last.window)};
    if (2 * sizes.hop > sizes.fft_size)
      throw InputError("its hop is {}, but may be at most {}, half of fft_size", sizes.hop,
                       sizes.fft_size / 2);
    if (x.rank() != 4) return ops::inverse_stft(of_rank(x, 1), sizes);
    if (x.extent(2) != sizes.bins()) {
      throw InputError("an fft_size of {} needs {} frequencies, but it gets {}", sizes.fft_size,
                       sizes.bins(), to_text(x.shape()));
    }
    return ops::inverse_stft(ops::without_frequency_axis(x), sizes);
  }};
}

Layer read_compress(const recipe::Table& table) {
  const auto exponent = static_cast<float>(
      table.number("exponent", recipe::kRequired, {.low = 0, .high = 10, .exclude_low = true}));
  return plain([=](Value x) { return ops::compress(x, exponent); });
}

}  // namespace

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
