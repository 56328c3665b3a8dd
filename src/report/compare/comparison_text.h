// A comparison in each of its forms. Names stay text in all of them.
#pragma once

#include "report/compare/comparison.h"

namespace tutti::report {

std::string as_table(const Comparison& comparison);
/// A tabular, for the booktabs package.
std::string as_latex(const Comparison& comparison);

// These two keep every digit.
std::string as_csv(const Comparison& comparison);
std::string as_json(const Comparison& comparison);

}  // namespace tutti::report
