// How a model on waveforms deals with the level of its input.
#pragma once

#include <functional>

#include "graph/graph.h"
#include "recipe/table.h"

namespace tutti::models {

/// `model.normalize`: false, true, or "running".
enum class Normalization { None, Whole, Running };

/// Added to the whole input's deviation before it divides.
constexpr float kLevelOffset = 1e-3F;

Normalization read_normalization(const recipe::Table& model, Normalization fallback);

/// Runs `network` on the normalised input, and gives its output the input's level. With Whole, that
/// is the deviation plus `output_offset`.
Value normalized(Value x, Normalization kind, Index sample_rate, float output_offset,
                 const std::function<Value(Value)>& network);

}  // namespace tutti::models
