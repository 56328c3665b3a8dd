#include "ops/norm/running_level.h"

#include "core/error.h"
#include "graph/onnx.h"
#include "graph/pass.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/norm/running_level_kernels.h"
#include "ops/norm/running_mean.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

// Trained weights depend on the first two, so they are part of the model file's format.
constexpr double kOffsetSeconds = 0.25;
constexpr double kLevelSeconds = 0.5;
constexpr double kBriefSeconds = 0.02;
constexpr double kLastingSeconds = 10;

using Name = Onnx::Name;

Name write(Onnx& o, Difference /*formula*/, const Name& a, const Name& b) {
  return o.node("Sub", {a, b});
}

Name write(Onnx& o, RootLevel /*formula*/, const Name& power, const Name& /*unused*/) {
  return o.node("Sqrt", {o.node("Add", {power, o.number(kLeastPower)})});
}

Name write(Onnx& o, InverseLevel /*formula*/, const Name& level, const Name& /*unused*/) {
  return o.node("Reciprocal", {level});
}

Name write(Onnx& o, ExpectedLevel /*formula*/, const Name& power, const Name& square) {
  const Name ratio = o.node("Div", {o.node("Mul", {power, power}),
                                    o.node("Add", {square, o.number(kLeastPower * kLeastPower)})});
  const Name eighth = o.node("Pow", {o.node("Min", {ratio, o.number(1)}), o.number(8)});
  const Name raise = o.node("Mul", {eighth, o.number(ExpectedLevel::kRaise)});
  return o.node("Sqrt", {o.node("Mul", {power, o.node("Add", {raise, o.number(1)})})});
}

Name write(Onnx& o, AtLeastRoot /*formula*/, const Name& level, const Name& power) {
  return o.node("Max", {level, o.node("Sqrt", {power})});
}

struct ForwardOnly {
  static constexpr const char* kName = "running_level";
  static void backward(Pass& /*pass*/) { throw Error("a running level has no gradient"); }
};

template <class Formula>
struct Applied : ForwardOnly {
  Value a, b, y;
  void forward(Pass& pass) const {
    pass.run(ApplyFormula<Formula>{pass.read(a), pass.read(b), pass.write(y)}, y.count());
  }
};

struct MeanSquare : ForwardOnly {
  Value x, y;
  void forward(Pass& pass) const {
    pass.run(MeanSquares{pass.read(x), pass.write(y), x.extent(2)}, y.count());
  }
};

template <class Formula>
Value apply(Value a, Value b) {
  const Value y = a.graph().tensor(a.shape());
  a.graph().add(Applied<Formula>{{}, a, b, y}, {a, b}, {y});
  return framewise(
      y, {a, b}, [](const Values& in) { return apply<Formula>(in[0], in[1]); },
      [=](Onnx& o) { return write(o, Formula(), o.of(a), o.of(b)); });
}

Value mean_square(Value x) {
  if (x.extent(2) == 1) return multiply(x, x);
  const Value y = x.graph().tensor({x.extent(0), x.extent(1), 1});
  x.graph().add(MeanSquare{{}, x, y}, {x}, {y});
  return framewise(
      y, {x}, [](const Values& in) { return mean_square(in[0]); },
      [=](Onnx& o) {
        return o.node("ReduceMean", {o.node("Mul", {o.of(x), o.of(x)})}, {{"axes", Shape{1}}});
      });
}

}  // namespace

Levelled level_as_it_runs(Value x, Index sample_rate) {
  const auto rate = static_cast<double>(sample_rate);
  const Value centred = apply<Difference>(x, running_mean(x, kOffsetSeconds * rate));
  const Value power = running_mean(mean_square(centred), kLevelSeconds * rate);
  const Value level = apply<RootLevel>(power, power);
  return {multiply(centred, apply<InverseLevel>(level, level)), level};
}

Value expected_deviation(Streaming& stream, Value block, Index sample_rate) {
  const auto mean = [&](Value x, double seconds) {
    return continue_running_mean(stream, x, seconds * static_cast<double>(sample_rate));
  };
  const Value power = mean_square(apply<Difference>(block, mean(block, kOffsetSeconds)));
  const Value brief = mean(power, kBriefSeconds);
  const Value lasting = mean(power, kLastingSeconds);
  const Value level = apply<ExpectedLevel>(lasting, mean(multiply(brief, brief), kLastingSeconds));
  // The first samples are mostly taken for offset, and dividing them by the rest would give a
  // click.
  return apply<AtLeastRoot>(level, mean(mean_square(block), kLastingSeconds));
}

}  // namespace tutti::ops
