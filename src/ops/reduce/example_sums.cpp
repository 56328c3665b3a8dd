#include "ops/reduce/example_sums.h"

#include "graph/pass.h"
#include "ops/reduce/example_sums_kernels.h"
#include "ops/reduce/partial_sums_kernels.h"

namespace tutti::ops {
namespace {

struct ExampleSums {
  static constexpr const char* kName = "example_sums";
  Value terms, sums;
  Index places, k;

  void forward(Pass& pass) const {
    const Index pieces = ceil_div(places, SumPlaces::kPiece);
    auto* partials = pass.scratch<double>(sums.count() * pieces);
    pass.run(SumPlaces{pass.read(terms), partials, places, pieces, k}, sums.count() * pieces);
    pass.run(AddPartialSums{partials, pass.write<double>(sums), pieces, k, k, 1}, sums.count());
  }

  void backward(Pass& pass) const {
    pass.run(SpreadOverPlaces{pass.gradient<double>(sums), pass.input_gradient(terms), places, k},
             {sums.count(), places});
  }
};

struct MeanRatio {
  static constexpr const char* kName = "mean_ratio";
  Value pairs, mean;
  RatioOptions options;

  Ratios ratios(Pass& pass) const {
    return {pass.read<double>(pairs), pairs.count() / 2, options.smooth, options.complement};
  }

  void forward(Pass& pass) const {
    pass.run(MeanOfRatios{ratios(pass), pass.write<double>(mean)}, 1);
  }

  void backward(Pass& pass) const {
    pass.run(MeanOfRatiosBackward{ratios(pass), pass.gradient<double>(mean),
                                  pass.input_gradient<double>(pairs)},
             pairs.count() / 2);
  }
};

struct TakeExample {
  static constexpr const char* kName = "take_example";
  Value x, y;
  Index first;

  void forward(Pass& pass) const {
    const float* from = pass.read(x) + first;
    pass.stream().copy(pass.write(y), from, bytes_of<float>(y.count()));
  }

  void backward(Pass& pass) const {
    float* to = pass.zeroed(pass.input_gradient(x), x.count()) + first;
    pass.stream().copy(to, pass.gradient(y), bytes_of<float>(y.count()));
  }
};

}  // namespace

Value example_sums(Value terms) {
  const Value sums = terms.graph().tensor({terms.extent(0), terms.extent(2)}, Type::Double);
  terms.graph().add(ExampleSums{terms, sums, terms.extent(1), terms.extent(2)}, {terms}, {sums});
  return sums;
}

Value mean_ratio(Value pairs, const RatioOptions& options) {
  const Value mean = pairs.graph().tensor({1, 1}, Type::Double);
  pairs.graph().add(MeanRatio{pairs, mean, options}, {pairs}, {mean});
  return mean;
}

Value take_example(Value x, Index example) {
  Shape shape = x.shape();
  shape.front() = 1;
  const Value y = x.graph().tensor(shape);
  x.graph().add(TakeExample{x, y, example * y.count()}, {x}, {y});
  return y;
}

}  // namespace tutti::ops
