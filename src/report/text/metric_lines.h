// Metrics on stdout, for people.
#pragma once

#include "core/metrics.h"

namespace tutti::report {

/// A line for each, with the unprocessed input's score beside it if there is one.
void print_metrics(const Metrics& metrics);

}  // namespace tutti::report
