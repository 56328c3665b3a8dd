#include "ops/norm/norm_sweeps.h"

#include <limits>

#include "ops/norm/batch_norm_kernels.h"
#include "ops/reduce/column_sums.h"
#include "ops/reduce/reduce.h"

namespace tutti::ops {
namespace {

constexpr Index kFactorRows = 4;

Index part_start(const NormSweeps& s) { return s.part * s.rows * s.channels(); }

Index factors_start(const NormSweeps& s) { return s.part * kFactorRows * s.channels(); }

template <class F>
void with_norm_input(const NormSweeps& s, Pass& pass, F f) {
  const float* x = pass.read(s.x) + part_start(s);
  s.relu_bias ? f(AfterRelu{x, pass.read(*s.relu_bias), s.channels()}) : f(AsItIs{x, s.channels()});
}

template <class Input, class After>
Affine<Input, After> affine_of(const NormSweeps& s, Pass& pass, const Input& input, After after) {
  return {input, pass.read(s.factors) + factors_start(s), pass.read(s.bias), after};
}

Affine<AsItIs> plain_affine(const NormSweeps& s, Pass& pass) {
  return affine_of(s, pass, AsItIs{pass.read(s.x), s.channels()}, ThenFloor{});
}

template <class F>
void with_affine(const NormSweeps& s, Pass& pass, F f) {
  with_norm_input(s, pass, [&]<class Input>(const Input& input) {
    if constexpr (std::is_same_v<Input, AsItIs>) {
      if (s.then == Then::Silu) return f(affine_of(s, pass, input, ThenSilu{}));
      if (s.slopes) {
        const ThenPrelu after{pass.read(s.factors) + factors_start(s) + 3 * s.channels()};
        return f(affine_of(s, pass, input, after));
      }
    }
    const float floor = s.then == Then::Relu ? 0 : -std::numeric_limits<float>::infinity();
    f(affine_of(s, pass, input, ThenFloor{floor}));
  });
}

}  // namespace

Values Norm::inputs() const {
  const std::optional<Value> before = relu_bias ? relu_bias : offset;
  return before ? Values{x, *before} : Values{x};
}

bool Norm::passes_gradient() const { return std::ranges::any_of(inputs(), &Value::needs_gradient); }

NormSweeps::NormSweeps(const Norm& norm, Value output)
    : Norm(norm),
      factors(x.graph().tensor({parts, kFactorRows, channels()})),
      y(output),
      rows(x.count() / channels() / parts) {}

FactorWriter NormSweeps::writer(Pass& pass) const {
  return {offset ? pass.read(*offset) : nullptr,
          pass.read(weight),
          pass.write(factors) + factors_start(*this),
          channels(),
          eps,
          slopes ? pass.read(*slopes) : nullptr,
          slopes && slopes->count() > 1 ? 1 : 0};
}

void NormSweeps::take_moments(Pass& pass, double* slot, bool alone) const {
  const FactorWriter out =
      alone ? writer(pass) : FactorWriter{offset ? pass.read(*offset) : nullptr};
  with_norm_input(*this, pass, [&]<class Input>(const Input& input) {
    sum_columns(pass, ShiftedSums<Input>{input}, rows, channels(),
                FillMoments<Input>{input, slot, static_cast<double>(rows), alone, out});
  });
}

void NormSweeps::apply(Pass& pass) const {
  const Extent extent(rows, channels());
  float* out = pass.write(y) + part_start(*this);
  if (skip) {
    return signs.forward(pass, [&]<class Keep>(Keep keep) {
      pass.run(ApplyAffineAddRelu<Keep>{plain_affine(*this, pass), pass.read(*skip), out, keep},
               extent);
    });
  }
  with_affine(*this, pass, [&]<class Input, class After>(const Affine<Input, After>& affine) {
    pass.run(ApplyAffine<Input, After>{affine, out}, extent);
  });
}

void NormSweeps::parameter_gradients(Pass& pass, float* d_sum, double* slot,
                                     float* corrections) const {
  const bool one_slope = slopes && slopes->count() < channels();
  float* d_slopes = one_slope ? pass.scratch(channels()) : nullptr;
  if (slopes && !one_slope) d_slopes = pass.input_gradient(*slopes);
  const auto sum = [&]<class Kernel>(const Kernel& kernel) {
    sum_columns(pass, kernel, rows, channels(),
                AffineGradients<sums_of<Kernel>()>{
                    pass.input_gradient(weight),
                    pass.input_gradient(bias),
                    slot,
                    {pass.read(factors) + factors_start(*this), corrections, channels()},
                    static_cast<double>(rows),
                    offset ? pass.input_gradient(*offset) : nullptr,
                    by_batch(),
                    d_slopes});
  };
  const float* dy = pass.gradient(y) + part_start(*this);
  if (skip) {
    const auto output = [&] { return AsItIs{pass.read(y), channels()}; };
    return signs.backward(pass, output, [&]<class Test>(Test test) {
      sum(AffineAddReluSums<Test>{plain_affine(*this, pass), test, dy, d_sum});
    });
  }
  with_affine(*this, pass, [&]<class Input, class After>(const Affine<Input, After>& affine) {
    sum(AffineSums<Input, After>{affine, dy});
  });
  if (one_slope) sum_into(pass, d_slopes, {channels()}, pass.input_gradient(*slopes), {1});
}

void NormSweeps::input_gradient(Pass& pass, const float* dy, const float* corrections,
                                float* dx) const {
  const Index start = part_start(*this);
  with_affine(*this, pass, [&]<class Input, class After>(const Affine<Input, After>& affine) {
    if constexpr (std::is_same_v<Input, AsItIs>) {
      pass.run(AffineInputGradient<After>{affine, dy + start, corrections, dx + start},
               {rows, channels()});
    } else {
      sum_columns(pass, AffineReluInputGradient{affine, dy + start, corrections, dx + start}, rows,
                  channels(), pass.input_gradient(relu_bias.value()));
    }
  });
}

}  // namespace tutti::ops
