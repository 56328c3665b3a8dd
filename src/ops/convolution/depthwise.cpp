#include "ops/convolution/depthwise.h"

#include "ops/convolution/depthwise_kernels.h"
#include "ops/reduce/column_sums.h"

namespace tutti::ops {
namespace {

constexpr int kFewChannelTaps = 3;
constexpr int kMostChannelTaps = 9;

/// The input's gradient is the same filtering of dy, with each tap on the other side.
template <int kTaps>
TapOffsets<kTaps> offsets_of(const ConvolutionPass& work) {
  const Convolution& s = work.shape;
  const bool back = work.product == Product::InputGradient;
  const auto low = [](Index value) { return static_cast<int>(value); };
  std::array from{low(s.height.length), low(s.length)};
  std::array to{low(s.height.windows()), low(s.output_length())};
  if (back) std::swap(from, to);
  TapOffsets<kTaps> offsets{
      {}, {}, from[0], from[1], to[0], to[1], Divisor(to[0]), Divisor(to[1]), s.inputs};
  offsets.down.fill(from[0]);
  for (Index k = 0; k < s.filter_size(); ++k) {
    offsets.down[k] = low(s.height.position(0, k / s.kernel)) * (back ? -1 : 1);
    offsets.across[k] = low(s.width().position(0, k % s.kernel)) * (back ? -1 : 1);
  }
  return offsets;
}

template <int kTaps>
void run_taps(Pass& pass, const ConvolutionPass& work, const float* a, const float* b,
              float* result) {
  const Convolution& s = work.shape;
  const TapOffsets<kTaps> offsets = offsets_of<kTaps>(work);
  if (work.product == Product::WeightGradient) {
    return sum_columns(pass, SumChannelTaps<kTaps>{offsets, a, b}, s.output_pixels(), s.inputs,
                       StoreChannelTaps<kTaps>{result, s.filter_size()});
  }
  float* by_tap = pass.scratch(kTaps * s.inputs);
  pass.run(TapsFirst{b, by_tap, s.filter_size(), s.inputs}, {kTaps, s.inputs});
  pass.run(FilterChannels<kTaps>{offsets, a, by_tap, result, work.accumulate},
           {work.sizes().back() / s.inputs, s.inputs});
}

}  // namespace

bool runs_depthwise(const Pass& pass, const Convolution& shape) {
  const auto fits = [](const Axis& axis) {
    return axis.stride == 1 && axis.before + axis.length + axis.after < CellProbe::kMostWide;
  };
  return pass.traits().gpu_kernels && shape.is_depthwise() &&
         shape.filter_size() <= kMostChannelTaps && fits(shape.height) && fits(shape.width()) &&
         std::ranges::max(ConvolutionPass{shape}.sizes()) < CellProbe::kMostWide;
}

void run_depthwise(Pass& pass, const ConvolutionPass& work, const float* a, const float* b,
                   float* result) {
  if (work.shape.filter_size() <= kFewChannelTaps)
    return run_taps<kFewChannelTaps>(pass, work, a, b, result);
  run_taps<kMostChannelTaps>(pass, work, a, b, result);
}

}  // namespace tutti::ops
