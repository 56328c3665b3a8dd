// The length of a sequence, as a number and, in a graph that is to be translated, as a formula too.
// The formula is what lets a stream or an ONNX file take any length.
#pragma once

#include <vector>

#include "core/index.h"

namespace tutti {

class Graph;

class Length {
 public:
  Length(Index fixed) : value_(fixed) {}  // NOLINT(google-explicit-constructor)
  Length(Index value, Graph& graph, int term) : value_(value), graph_(&graph), term_(term) {}

  /// For the shapes that its graph was built with.
  Index value() const { return value_; }
  bool is_fixed() const { return graph_ == nullptr; }
  /// These two are for one that is not fixed.
  Graph& graph() const { return *graph_; }
  int term() const { return term_; }

  bool operator==(const Length&) const = default;

 private:
  Index value_;
  Graph* graph_ = nullptr;
  int term_ = -1;
};

/// One step of a formula. Its operands come earlier in their graph.
struct LengthTerm {
  /// `Time` is the length of `tensor`. `Position` counts a stream's samples before this block, and
  /// `Signal` all that it is known to have.
  enum class Kind { Time, Position, Signal, Add, Subtract, Multiply, Divide, Shorter, Longer };
  Kind kind;
  Length a = 0;
  Length b = 0;
  int tensor = -1;
};

/// `kind` is one that has operands. Division truncates.
Length combine(LengthTerm::Kind kind, Length a, Length b);

inline Length operator+(Length a, Length b) { return combine(LengthTerm::Kind::Add, a, b); }
inline Length operator-(Length a, Length b) { return combine(LengthTerm::Kind::Subtract, a, b); }
inline Length operator*(Length a, Length b) { return combine(LengthTerm::Kind::Multiply, a, b); }
inline Length operator/(Length a, Length b) { return combine(LengthTerm::Kind::Divide, a, b); }
inline Length shorter(Length a, Length b) { return combine(LengthTerm::Kind::Shorter, a, b); }
inline Length longer(Length a, Length b) { return combine(LengthTerm::Kind::Longer, a, b); }
inline Length ceil_div(Length a, Index b) { return (a + (b - 1)) / b; }

/// All lengths of a graph at one point of a stream.
class LengthValues {
 public:
  /// Allocates only for a graph with more lengths than the last.
  void work_out(const Graph& graph, Index position, Index signal);

  Index operator()(Length length) const {
    return length.is_fixed() ? length.value() : values_[length.term()];
  }

 private:
  std::vector<Index> values_;
};

}  // namespace tutti
