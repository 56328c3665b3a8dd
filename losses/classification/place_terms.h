// An operation that turns each place's logits and target into a few terms to be summed.
#pragma once

#include "graph/pass.h"
#include "ops/reduce/example_sums.h"

namespace tutti::losses {

/// `Rule` has `kName`; `make(pass)`, which gives what its kernels know of a place; and the kernels
/// `Forward{that, terms}` and `Backward{that, d_terms, d_logits}`, over places.
template <class Rule>
struct PlaceTerms {
  static constexpr const char* kName = Rule::kName;
  Rule rule;
  Value logits, terms;

  Index places() const { return logits.count() / logits.extent(-1); }

  void forward(Pass& pass) const {
    pass.run(typename Rule::Forward{rule.make(pass), pass.write(terms)}, places());
  }

  void backward(Pass& pass) const {
    pass.run(
        typename Rule::Backward{rule.make(pass), pass.gradient(terms), pass.input_gradient(logits)},
        places());
  }
};

/// Gives the sums of each example, as doubles [examples, width]. The first input is the logits.
template <class Rule>
Value sum_place_terms(const Rule& rule, const std::vector<Value>& inputs, Index width) {
  const Value logits = inputs.at(0);
  const Index examples = logits.extent(0);
  const Index places = logits.count() / logits.extent(-1);
  expect_shapes(places == inputs.at(1).count(), Rule::kName, {logits, inputs.at(1)});
  const Value terms = logits.graph().tensor({examples, places / examples, width});
  logits.graph().add(PlaceTerms<Rule>{rule, logits, terms}, inputs, {terms});
  return ops::example_sums(terms);
}

}  // namespace tutti::losses
