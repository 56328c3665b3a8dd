#include "optim/muon.h"

#include <algorithm>
#include <cmath>

#include "device/launch.h"
#include "optim/adam.h"
#include "optim/muon_kernels.h"

namespace tutti::optim {
namespace {

/// A matrix and the room to orthogonalise it in. Its Gram matrix is taken on the shorter side.
class NewtonSchulz {
 public:
  NewtonSchulz(Index rows, Index count)
      : rows_(rows), columns_(count / rows), side_(std::min(rows_, columns_)) {}

  Index scratch_values() const { return 2 * whole() + 3 * square(); }
  Index longer_side() const { return std::max(rows_, columns_); }
  float* result(float* scratch) const { return scratch + kIterations % 2 * whole(); }

  /// Takes the matrix at the start of `scratch`, and brings its singular values near 1.
  void queue(Stream& stream, float* scratch) const {
    float* x = scratch;
    float* next = x + whole();
    float* gram = next + whole();
    float* inner = gram + square();
    float* outer = inner + square();
    const bool tall = rows_ > columns_;
    launch(stream, NormalizeMatrix{x, rows_ * columns_}, 1);
    for (int i = 0; i < kIterations; ++i, std::swap(x, next)) {
      stream.gemm(
          {side_, side_, longer_side(), {x, columns_, tall}, {x, columns_, !tall}, {gram, side_}});
      launch(stream, QuadraticTerms{gram, inner, outer, side_, 3.4445F, -4.775F, 2.0315F},
             {side_, side_});
      stream.gemm({side_, side_, side_, {inner, side_}, {gram, side_}, {outer, side_}, true});
      const Matrix<const float> matrix{x, columns_};
      const Matrix<const float> factor{outer, side_};
      stream.gemm({rows_,
                   columns_,
                   side_,
                   tall ? matrix : factor,
                   tall ? factor : matrix,
                   {next, columns_}});
    }
  }

 private:
  static constexpr int kIterations = 5;

  Index whole() const { return round_up(rows_ * columns_, kFloatsAligned); }
  Index square() const { return round_up(side_ * side_, kFloatsAligned); }

  Index rows_;
  Index columns_;
  Index side_;
};

class Muon final : public UpdateRule {
 public:
  explicit Muon(const recipe::Table& table)
      : rest_(make_adamw(table)),
        momentum_(table.number("momentum", 0.95, recipe::kFraction)),
        decay_(table.number("weight_decay", 0.01, recipe::kNotNegative)) {}

  Index state_arrays() const override { return rest_->state_arrays(); }
  double tolerance(double lr) const override { return rest_->tolerance(lr); }

  // Gains, biases and tables of positions may have two axes too, but are not drawn at random.
  Index scratch_values(const Parameter& parameter) const override {
    constexpr Index kLeastSide = 4;
    if (parameter.shape.size() < 2 || parameter.bound == 0 || parameter.start) return 0;
    const Index rows = parameter.shape.front();
    if (std::min(rows, parameter.range.count / rows) < kLeastSide) return 0;
    return NewtonSchulz(rows, parameter.range.count).scratch_values();
  }

  void apply(Stream& stream, const Update& update) const override {
    if (update.rows == 0) return rest_->apply(stream, update);
    const NewtonSchulz matrix(update.rows, update.count);
    launch(stream,
           NesterovDirection{{update.gradient, update.gradient_scale},
                             update.state,
                             update.scratch,
                             static_cast<float>(momentum_)},
           update.count);
    stream.replay(reinterpret_cast<std::uintptr_t>(update.state),
                  [&] { matrix.queue(stream, update.scratch); });
    // A step is then about as large as AdamW's, so that one rate serves both (Liu et al., 2025).
    const double step_size = 0.2 * std::sqrt(matrix.longer_side()) * update.lr;
    launch(stream,
           DecayAndStep{update.weights, matrix.result(update.scratch),
                        static_cast<float>(1 - update.lr * decay_), static_cast<float>(step_size)},
           update.count);
  }

 private:
  std::unique_ptr<UpdateRule> rest_;
  double momentum_;
  double decay_;
};

}  // namespace

std::unique_ptr<UpdateRule> make_muon(const recipe::Table& table) {
  return std::make_unique<Muon>(table);
}

}  // namespace tutti::optim
