#include "ops/elementwise/dropout.h"

#include "core/random.h"
#include "graph/pass.h"
#include "ops/elementwise/dropout_kernels.h"

namespace tutti::ops {
namespace {

struct Dropout {
  static constexpr const char* kName = "dropout";
  Value x, keys, y;
  double p;
  std::uint32_t layer;

  void forward(Pass& pass) const {
    const float* from = pass.read(x);
    drop(pass, from, pass.write(y));
  }

  void backward(Pass& pass) const {
    const float* from = pass.gradient(y);
    drop(pass, from, pass.input_gradient(x));
  }

  void drop(Pass& pass, const float* from, float* to) const {
    const Index values = x.count() / x.extent(0);
    pass.run(Drop{from, pass.read(keys), to, values, layer, static_cast<std::uint32_t>(p * 0x1p32),
                  static_cast<float>(1 / (1 - p))},
             {x.extent(0), values});
  }
};

}  // namespace

std::vector<float> random_keys(std::uint64_t seed, Index epoch, std::span<const Index> examples) {
  std::vector<float> keys;
  for (const Index example : examples) {
    Random random(seed, "dropout", epoch, example);
    for (int part = 0; part < 2; ++part) keys.push_back(static_cast<float>(random.below(1 << 24)));
  }
  return keys;
}

Value dropout(Value x, double p) {
  return p > 0 && x.graph().is_training() ? drop_by_keys(x, x.graph().random_keys(), p) : x;
}

Value drop_by_keys(Value x, Value keys, double p) {
  expect_shapes(keys.count() == 2 * x.extent(0), Dropout::kName, {x, keys});
  const Value y = x.graph().tensor(x.shape());
  const auto layer = static_cast<std::uint32_t>(x.graph().next_random_layer());
  x.graph().add(Dropout{x, keys, y, p, layer}, {x, keys}, {y});
  return y;
}

}  // namespace tutti::ops
