// The strict device is only worth having if it catches mistakes.
#include "support/strict_device.h"

#include "graph/pass.h"
#include "support/op_check.h"

namespace tutti::test {

struct RunningSum {
  const float* x;
  float* y;
  TUTTI_KERNEL void operator()(Index i) const { y[i] = x[i] + (i > 0 ? y[i - 1] : 0); }
};
TUTTI_SHARE_KERNEL(RunningSum);

namespace {

struct Faulty {
  static constexpr const char* kName = "faulty";
  std::function<void(Pass&, const float*, float*)> body;
  Value x, y;
  void forward(Pass& pass) const { body(pass, pass.read(x), pass.write(y)); }
  void backward(Pass& /*pass*/) const {}
};

Samples run_strictly(const std::function<void(Pass&, const float*, float*)>& body) {
  StrictDevice device;
  return run_op(device, {{{16}}, [&](const std::vector<Value>& in) {
                           Graph& graph = in[0].graph();
                           const Faulty op{body, in[0], graph.tensor({16})};
                           graph.add(op, {op.x}, {op.y});
                           return op.y;
                         }});
}

TEST(StrictDevice, ExposesAKernelThatDependsOnOrder) {
  EXPECT_FALSE(all_finite(run_strictly([](Pass& pass, const float* x, float* y) {
    pass.run(RunningSum{x, y}, 16);
  })));
}

TEST(StrictDevice, ExposesAReadOfUninitialisedMemory) {
  EXPECT_FALSE(all_finite(run_strictly([](Pass& pass, const float* /*x*/, float* y) {
    pass.stream().copy(y, pass.scratch(16), 64);
  })));
}

TEST(StrictDevice, ExposesAnOverrun) {
  const auto overrun = [](Pass& pass, const float* /*x*/, float* y) {
    pass.zeroed(y, 16);
    pass.zeroed(pass.scratch(4), 5);
  };
  EXPECT_TRUE(contains(message_of<Error>([&] { run_strictly(overrun); }), "past the end"));
}

}  // namespace
}  // namespace tutti::test
