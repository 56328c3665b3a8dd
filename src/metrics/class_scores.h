// Scores from exact counts. For each class in turn, `counts` holds how many examples or pixels were
// rightly predicted as it, how many were predicted as it, and how many are it.
#pragma once

#include <span>

#include "core/index.h"
#include "core/metrics.h"

namespace tutti::metrics {

/// accuracy, precision, recall and f1. With two classes the last three are the second's; with
/// more, means over the classes that occur or are predicted. 0 / 0 counts as 0.
Metrics classification_scores(std::span<const Index> counts);

/// dice and iou: means over the classes but the first that occur or are predicted.
Metrics overlap_scores(std::span<const Index> counts);

}  // namespace tutti::metrics
