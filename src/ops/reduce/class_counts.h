// The classes that logits stand for, and how often they are right. Neither has a gradient.
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

/// From logits [examples, ..., k] to class numbers [examples, places]: the first largest, or for
/// one logit, whether it is above zero.
Value predicted_classes(Value logits);

/// Doubles [examples, classes, 3]: the places that are rightly predicted as the class, all that
/// are predicted as it, and all that are it. Places with a negative target do not count.
Value class_counts(Value predicted, Value targets, Index classes);

}  // namespace tutti::ops
