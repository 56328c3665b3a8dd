#include "losses/channel_signals.h"

#include "graph/pass.h"
#include "losses/channel_signals_kernels.h"

namespace tutti {
namespace {

struct ChannelSignals {
  static constexpr const char* kName = "channel_signals";
  Value x, y;
  SignalLayout layout;

  void forward(Pass& pass) const {
    pass.run(ChannelsToSignals{pass.read(x), pass.write(y), layout}, {y.extent(0), layout.time});
  }

  void backward(Pass& pass) const {
    pass.run(SignalsToChannels{pass.gradient(y), pass.input_gradient(x), layout},
             {y.extent(0), layout.time});
  }
};

Value signals_of(Value x, bool sum_difference) {
  const SignalLayout layout{x.extent(1), x.extent(2), sum_difference};
  const Value y = x.graph().tensor({x.extent(0) * layout.channels, layout.time, 1});
  x.graph().add(ChannelSignals{x, y, layout}, {x}, {y});
  return y;
}

}  // namespace

Value channel_signals(Value x) { return x.extent(2) == 1 ? x : signals_of(x, false); }

Value sum_difference_signals(Value x) {
  expect_shapes(x.extent(2) == 2, ChannelSignals::kName, {x});
  return signals_of(x, true);
}

}  // namespace tutti
