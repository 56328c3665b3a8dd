#include "graph/length.h"

#include <algorithm>

#include "graph/graph.h"

namespace tutti {
namespace {

Index calculate(LengthTerm::Kind kind, Index a, Index b) {
  switch (kind) {
    case LengthTerm::Kind::Add:
      return a + b;
    case LengthTerm::Kind::Subtract:
      return a - b;
    case LengthTerm::Kind::Multiply:
      return a * b;
    case LengthTerm::Kind::Divide:
      return a / b;
    case LengthTerm::Kind::Shorter:
      return std::min(a, b);
    default:
      return std::max(a, b);
  }
}

bool changes_nothing(LengthTerm::Kind kind, Length a, Length b) {
  if (kind == LengthTerm::Kind::Add || kind == LengthTerm::Kind::Subtract) return b == 0;
  if (kind == LengthTerm::Kind::Multiply || kind == LengthTerm::Kind::Divide) return b == 1;
  return a == b;
}

}  // namespace

Length combine(LengthTerm::Kind kind, Length a, Length b) {
  const Index value = calculate(kind, a.value(), b.value());
  if (a.is_fixed() && b.is_fixed()) return value;
  if (changes_nothing(kind, a, b)) return a;
  return (a.is_fixed() ? b : a).graph().length({kind, a, b}, value);
}

void LengthValues::work_out(const Graph& graph, Index position, Index signal) {
  values_.clear();
  values_.reserve(graph.terms().size());
  for (const LengthTerm& term : graph.terms()) {
    if (term.kind == LengthTerm::Kind::Time) {
      values_.push_back(graph.tensors()[term.tensor].shape[1]);
    } else if (term.kind == LengthTerm::Kind::Position || term.kind == LengthTerm::Kind::Signal) {
      values_.push_back(term.kind == LengthTerm::Kind::Position ? position : signal);
    } else {
      values_.push_back(calculate(term.kind, (*this)(term.a), (*this)(term.b)));
    }
  }
}

}  // namespace tutti
