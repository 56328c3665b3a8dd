// Operations at shapes for which a GPU takes its tuned kernels.
#pragma once

#include <map>

#include "support/op_check.h"
#include "support/parts.h"

namespace tutti::test {

/// By name. Between them they reach every kernel of an operation that has a wide form.
std::map<std::string, OpCase> tuned_cases();

}  // namespace tutti::test
