// Between signals [examples, time, channels], rows of an FFT, and the spectra of stft.h. There is a
// row for each example, frame and channel, in that order. A launch takes the rows from `first` on.
#pragma once

#include "device/maths.h"

namespace tutti::ops {

struct FrameGrid {
  Index time;
  Index channels;
  Index frames;
  Index size;
  Index hop;
  Index sample_stride;
  Index bin_stride;

  TUTTI_KERNEL Index bins() const { return size / 2 + 1; }
  /// Where a row's real parts start in a spectrum. Its imaginary parts are `plane()` further on.
  TUTTI_KERNEL Index real_parts(Index row) const { return (2 * row - row % channels) * bins(); }
  TUTTI_KERNEL Index plane() const { return channels * bins(); }
  /// All bins but DC and Nyquist, which are real, stand for a mirror image too.
  TUTTI_KERNEL Index mirrored_bins() const { return (size - 1) / 2; }
};

struct WindowCausalFrames {
  static constexpr Form kForm = Form::Rows;
  const float* signal;
  const float* window;
  float* rows;
  FrameGrid grid;
  Index first;
  /// The zeros in front of the signal.
  Index padding;

  template <class Team>
  TUTTI_KERNEL void operator()(Index item, const Team& team) const {
    const Index channels = grid.channels;
    const Index row = first + item;
    const Index example = row / channels / grid.frames;
    const Index start = row / channels % grid.frames * grid.hop - padding;
    const Index low = maths::at_least(-start, Index{0});
    const Index high = maths::at_most(grid.time - start, grid.size);
    const float* from = signal + (example * grid.time + start + low) * channels + row % channels;
    float* to = rows + item * grid.sample_stride;
    team.each(low, [&](Index i) { to[i] = 0; });
    team.each(high - low, [&](Index i) { to[low + i] = window[low + i] * from[i * channels]; });
    team.each(grid.size - high, [&](Index i) { to[high + i] = 0; });
  }
};
TUTTI_SHARE_KERNEL(WindowCausalFrames);

struct BinsToPlanes {
  static constexpr Form kForm = Form::Rows;
  const Complex* rows;
  float* spectrum;
  FrameGrid grid;
  Index first;
  /// Of the mirrored bins.
  float gain;

  template <class Team>
  TUTTI_KERNEL void operator()(Index item, const Team& team) const {
    const Complex* from = rows + item * grid.bin_stride;
    float* re = spectrum + grid.real_parts(first + item);
    float* im = re + grid.plane();
    team.each(grid.mirrored_bins(), [&](Index i) {
      re[i + 1] = gain * from[i + 1].re;
      im[i + 1] = gain * from[i + 1].im;
    });
    team.each(grid.bins() - grid.mirrored_bins(), [&](Index end) {
      const Index bin = end * (grid.bins() - 1);
      re[bin] = from[bin].re;
      im[bin] = 0;
    });
  }
};
TUTTI_SHARE_KERNEL(BinsToPlanes);

struct PlanesToBins {
  static constexpr Form kForm = Form::Rows;
  const float* spectrum;
  Complex* rows;
  FrameGrid grid;
  Index first;
  /// Of the mirrored bins.
  float gain;

  template <class Team>
  TUTTI_KERNEL void operator()(Index item, const Team& team) const {
    const float* re = spectrum + grid.real_parts(first + item);
    const float* im = re + grid.plane();
    Complex* to = rows + item * grid.bin_stride;
    team.each(grid.mirrored_bins(), [&](Index i) {
      to[i + 1].re = gain * re[i + 1];
      to[i + 1].im = gain * im[i + 1];
    });
    team.each(grid.bins() - grid.mirrored_bins(), [&](Index end) {
      const Index bin = end * (grid.bins() - 1);
      to[bin] = {re[bin], 0};
    });
  }
};
TUTTI_SHARE_KERNEL(PlanesToBins);

// Overlap-add as a gather. Row (example, f, channel) gives the hop with which frame f ends, from
// that frame and the later ones that reach back to it. A hop beyond the signal has no samples.
struct GatherHops {
  static constexpr Form kForm = Form::Rows;
  const float* rows;
  const float* window;
  float* signal;
  FrameGrid grid;

  template <class Team>
  TUTTI_KERNEL void operator()(Index row, const Team& team) const {
    const Index channels = grid.channels;
    const Index example = row / channels / grid.frames;
    const Index start = row / channels % grid.frames * grid.hop;
    const Index count = maths::at_most(grid.time - start, grid.hop);
    if (count <= 0) return;
    float* to = signal + (example * grid.time + start) * channels + row % channels;
    team.each(count, [&](Index i) { to[i * channels] = 0; });
    for (Index offset = grid.size - grid.hop; offset + count > 0; offset -= grid.hop) {
      const float* frame = rows + row * grid.sample_stride;
      const Index low = maths::at_least(-offset, Index{0});
      team.each(count - low, [&](Index i) {
        to[(low + i) * channels] += window[offset + low + i] * frame[offset + low + i];
      });
      row += channels;
    }
  }
};
TUTTI_SHARE_KERNEL(GatherHops);

}  // namespace tutti::ops
