// Between interleaved channels and one signal after another.
#pragma once

#include "device/kernel.h"

namespace tutti {

struct SignalLayout {
  Index time;
  Index channels;
  /// Its matrix is symmetric, so the gradient is mixed in the same way.
  bool sum_difference;

  TUTTI_KERNEL Index interleaved(Index signal, Index t) const {
    return (signal / channels * time + t) * channels + signal % channels;
  }

  /// Channel `c` after mixing, where `x` points at that channel and the next is `step` away.
  TUTTI_KERNEL float mixed(const float* x, Index c, Index step) const {
    if (!sum_difference) return *x;
    return c == 0 ? *x + x[step] : x[-step] - *x;
  }
};

struct ChannelsToSignals {
  const float* x;
  float* y;
  SignalLayout layout;
  TUTTI_KERNEL void operator()(Index signal, Index t) const {
    y[signal * layout.time + t] =
        layout.mixed(x + layout.interleaved(signal, t), signal % layout.channels, 1);
  }
};
TUTTI_SHARE_KERNEL(ChannelsToSignals);

struct SignalsToChannels {
  const float* dy;
  float* dx;
  SignalLayout layout;
  TUTTI_KERNEL void operator()(Index signal, Index t) const {
    dx[layout.interleaved(signal, t)] =
        layout.mixed(dy + signal * layout.time + t, signal % layout.channels, layout.time);
  }
};
TUTTI_SHARE_KERNEL(SignalsToChannels);

}  // namespace tutti
