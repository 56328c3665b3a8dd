// What `tutti bench --ledger` prints.
#pragma once

#include "engine/cost/ledger.h"

namespace tutti::report {

void print_ledger(const engine::Ledger& ledger, bool as_json);

}  // namespace tutti::report
