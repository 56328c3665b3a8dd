// Joins two tensors along their channels.
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

Value concat(Value a, Value b);

}  // namespace tutti::ops
