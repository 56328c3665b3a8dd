#include "ops/convolution/pooling.h"

#include <numeric>

#include "graph/evaluator.h"
#include "graph/pass.h"
#include "support/op_check.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_DEVICE(PoolingOps);

struct PoolCase {
  Shape shape;
  PoolOptions options;
};

// Windows that leave a rest, overlap, skip values, and are causal.
const std::vector<PoolCase> kPoolCases{{{2, 5, 4, 3}, {.kernel = 2}},
                                       {{2, 5, 6, 16}, {.kernel = 3, .stride = 2, .padding = 1}},
                                       {{1, 7, 4, 2}, {.kernel = {2, 3}, .stride = Sizes{3, 1}}},
                                       {{2, 6, 8}, {.kernel = 3, .stride = 1, .padding = {2, 0}}}};

/// Applies `reduce` to the values of each window, with `padding` for those outside.
Samples pool_directly(const PoolCase& test, const Samples& x, float padding,
                      float (*reduce)(const Samples&)) {
  const PoolOptions& o = test.options;
  const Sizes stride = o.stride.value_or(o.kernel);
  const Index channels = test.shape.back();
  const Axis across{test.shape.end()[-2],   o.kernel.width,       stride.width, 1,
                    o.padding.before.width, o.padding.after.width};
  const Axis down = test.shape.size() == 3
                        ? Axis{}
                        : Axis{test.shape[1],           o.kernel.height,       stride.height, 1,
                               o.padding.before.height, o.padding.after.height};
  Samples y(test.shape[0] * down.windows() * across.windows() * channels);
  for (Index i = 0; i < std::ssize(y); ++i) {
    const Index line = i / channels / across.windows();
    Samples window;
    for (Index tap = 0; tap < down.kernel * across.kernel; ++tap) {
      const Index row = down.position(line % down.windows(), tap / across.kernel);
      const Index column = across.position(i / channels % across.windows(), tap % across.kernel);
      const Index pixel = (line / down.windows() * down.length + row) * across.length + column;
      window.push_back(down.holds(row) && across.holds(column) ? x[pixel * channels + i % channels]
                                                               : padding);
    }
    y[i] = reduce(window);
  }
  return y;
}

float mean_of(const Samples& x) {
  return std::accumulate(x.begin(), x.end(), 0.0) / static_cast<double>(x.size());
}

TEST_P(PoolingOps, MaxPool) {
  for (const PoolCase& test : kPoolCases) {
    // Within a window, values lie too far apart for the check's steps to change the winner.
    Samples x(element_count(test.shape));
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i * 37 % 101) / 64 - 1;
    const OpCase op{
        {test.shape}, [&](const auto& in) { return max_pool(in[0], test.options); }, {x}};
    EXPECT_EQ(run_op(device(), op), pool_directly(test, x, -INFINITY, [](const Samples& w) {
                return std::ranges::max(w);
              }));
    check_gradients(device(), op);
  }
}

/// Gives y itself as the gradient of y.
struct SeedWithValue {
  static constexpr const char* kName = "seed";
  Value y, objective;

  void forward(Pass& pass) const { pass.zeroed(pass.write(objective), 1); }
  void backward(Pass& pass) const {
    pass.stream().copy(pass.input_gradient(y), pass.read(y), bytes_of<float>(y.count()));
  }
};

TEST_P(PoolingOps, TheFirstMaximumWinsAndANanGetsThrough) {
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  const Value x = graph->differentiable_input({3, 2, 2, 1});
  const SeedWithValue seed{max_pool(x, {.kernel = 2}), graph->tensor({1})};
  graph->add(seed, {seed.y}, {seed.objective});
  graph->minimise(seed.objective);
  Evaluator evaluator(device());
  const Samples values{1, 3, 3, 3, -INFINITY, -INFINITY, -INFINITY, -INFINITY, 1, NAN, 5, 2};
  evaluator.run(std::move(graph), std::array{values});
  Samples dx = evaluator.read_gradient(x);
  EXPECT_TRUE(std::isnan(std::exchange(dx[9], 0)));
  EXPECT_EQ(dx, (Samples{0, 3, 0, 0, -INFINITY, 0, 0, 0, 0, 0, 0, 0}));
}

TEST_P(PoolingOps, AveragePoolCountsPaddingAsZeros) {
  for (const PoolCase& test : kPoolCases) {
    const OpCase op{{test.shape},
                    [&](const auto& in) { return average_pool(in[0], test.options); }};
    EXPECT_TRUE(
        all_near(run_op(device(), op), pool_directly(test, op.values()[0], 0, mean_of), 1e-6));
    check_gradients(device(), op);
  }
}

TEST_P(PoolingOps, GlobalAveragePool) {
  // The second is long enough for two stages.
  for (const PoolCase& test : {PoolCase{{2, 3, 5, 8}, {{3, 5}}}, PoolCase{{2, 300, 2}, {300}}}) {
    const OpCase op{{test.shape}, [&](const auto& in) {
                      const Value y = global_average_pool(in[0]);
                      EXPECT_EQ(y.shape(), (Shape{2, test.shape.back()}));
                      return y;
                    }};
    EXPECT_TRUE(
        all_near(run_op(device(), op), pool_directly(test, op.values()[0], 0, mean_of), 1e-6));
    check_gradients(device(), op);
  }
}

TEST(Pooling, AWindowOfNothingButPaddingIsRefused) {
  Graph graph(Graph::Mode::Inference);
  const Value x = graph.input({1, 4, 4, 1});
  EXPECT_TRUE(contains(message_of<InputError>([&] { max_pool(x, {.kernel = 2, .padding = 2}); }),
                       "less than its kernel"));
}

}  // namespace
}  // namespace tutti::test
