#include "ops/elementwise/arithmetic.h"

#include <cmath>
#include <numbers>

#include "core/error.h"
#include "support/op_check.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_DEVICE(ArithmeticOps);

/// From 0.5 to 1.5 in size, which keeps clear of poles and kinks.
Samples off_zero(const Shape& shape, std::uint64_t seed, bool positive = false) {
  Samples values = uniform_noise(element_count(shape), seed);
  for (float& x : values) x = x + std::copysign(0.5F, x);
  for (float& x : values) x = positive ? std::abs(x) : x;
  return values;
}

/// Of what broadcasts to the `i`th value of `whole`.
Index broadcast_place(const Shape& own, const Shape& whole, Index i) {
  Index place = 0;
  Index stride = 1;
  for (std::size_t back = 1; back <= own.size(); ++back) {
    const Index extent = own[own.size() - back];
    place += i % whole[whole.size() - back] % extent * stride;
    i /= whole[whole.size() - back];
    stride *= extent;
  }
  return place;
}

void check_binary(Device& device, Value (*op)(Value, Value), double (*exact)(double, double)) {
  const std::vector<std::array<Shape, 3>> cases{
      {{{2, 3, 8}, {2, 3, 8}, {2, 3, 8}}},          {{{2, 5, 3, 4}, {4}, {2, 5, 3, 4}}},
      {{{2, 1, 3, 1}, {2, 5, 1, 7}, {2, 5, 3, 7}}}, {{{1}, {3, 70, 5}, {3, 70, 5}}},
      {{{2, 9, 20}, {2, 9, 1}, {2, 9, 20}}},        {{{2, 9, 20}, {2, 1, 1}, {2, 9, 20}}}};
  for (const auto& [left, right, whole] : cases) {
    SCOPED_TRACE(to_text(left) + to_text(right));
    const OpCase both{{left, right},
                      [&](const auto& in) { return op(in[0], in[1]); },
                      {off_zero(left, 1), off_zero(right, 2)}};
    Samples wanted(element_count(whole));
    for (Index i = 0; i < std::ssize(wanted); ++i) {
      wanted[i] = static_cast<float>(exact(both.inputs[0][broadcast_place(left, whole, i)],
                                           both.inputs[1][broadcast_place(right, whole, i)]));
    }
    EXPECT_TRUE(all_near(run_op(device, both), wanted, 1e-6));
    check_gradients(device, both);
  }
}

TEST_P(ArithmeticOps, Add) {
  check_binary(device(), ops::add, [](double a, double b) { return a + b; });
}

TEST_P(ArithmeticOps, Subtract) {
  check_binary(device(), ops::subtract, [](double a, double b) { return a - b; });
}

TEST_P(ArithmeticOps, Multiply) {
  check_binary(device(), ops::multiply, [](double a, double b) { return a * b; });
}

TEST_P(ArithmeticOps, Divide) {
  check_binary(device(), ops::divide, [](double a, double b) { return a / b; });
}

TEST_P(ArithmeticOps, Atan2) {
  check_binary(device(), ops::atan2, [](double a, double b) { return std::atan2(a, b); });
}

TEST_P(ArithmeticOps, PRelu) {
  check_binary(device(), ops::prelu, [](double a, double b) { return a > 0 ? a : a * b; });
}

TEST_P(ArithmeticOps, TakeOneTensorTwice) {
  const auto build = [](const auto& in) { return (in[0] * in[0] - in[0]) / (in[0] + 3) + in[0]; };
  check_gradients(device(), {{{2, 5, 4}}, build});
}

TEST_P(ArithmeticOps, AnAngleAtTheOriginIsZeroAndHasNoGradient) {
  const OpCase origin{
      {{1}, {1}}, [](const auto& in) { return ops::atan2(in[0], in[1]); }, {{0}, {0}}};
  EXPECT_EQ(run_op(device(), origin), Samples{0});
  EXPECT_EQ(run_with_gradients(device(), origin), (std::vector<Samples>{{0}, {0}}));
}

TEST(Broadcasting, RefusesExtentsThatDiffer) {
  Graph graph(Graph::Mode::Inference);
  EXPECT_THROW(graph.input({2, 3, 4}) * graph.input({2, 2, 4}), InputError);
}

struct FunctionCase {
  const char* name;
  Value (*op)(Value);
  double (*exact)(double);
  bool positive = false;
};

TEST_P(ArithmeticOps, FunctionsOfEachValue) {
  const std::vector<FunctionCase> cases{
      {"silu", silu, [](double x) { return x / (1 + std::exp(-x)); }},
      {"gelu", gelu, [](double x) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }},
      {"exp", ops::exp, std::exp},
      {"sin", ops::sin, std::sin},
      {"cos", ops::cos, std::cos},
      {"abs", ops::abs, std::fabs},
      {"square", ops::square, [](double x) { return x * x; }},
      {"rsqrt", ops::rsqrt, [](double x) { return 1 / std::sqrt(x); }, true},
      {"log", ops::log, std::log, true},
      {"root", [](Value x) { return power(x, 0.3F); }, [](double x) { return std::pow(x, 0.3); },
       true},
      {"cube", [](Value x) { return power(x, 3); }, [](double x) { return x * x * x; }},
      {"inverse square", [](Value x) { return power(x, -2); },
       [](double x) { return 1 / (x * x); }},
      {"at least", [](Value x) { return at_least(x, 0.1); },
       [](double x) { return std::max(x, 0.1); }},
      {"scale", [](Value x) { return scale_shift(x, -2, 0.5); },
       [](double x) { return 0.5 - 2 * x; }}};
  for (const FunctionCase& each : cases) {
    SCOPED_TRACE(each.name);
    const Shape shape{2, 7, 5};
    const OpCase op{{shape},
                    [&](const auto& in) { return each.op(in[0]); },
                    {off_zero(shape, 3, each.positive)}};
    Samples wanted = op.inputs[0];
    for (float& x : wanted) x = static_cast<float>(each.exact(x));
    EXPECT_TRUE(all_near(run_op(device(), op), wanted, 2e-6));
    check_gradients(device(), op);
  }
}

}  // namespace

}  // namespace tutti::test
