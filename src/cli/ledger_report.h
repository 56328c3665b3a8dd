// What `tutti bench --ledger` prints.
#pragma once

#include "engine/ledger.h"

namespace tutti {

void print_ledger(const Ledger& ledger, bool as_json);

}  // namespace tutti
