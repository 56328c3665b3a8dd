// report.html: one page that needs no other file, no network and no script.
#pragma once

#include "report/run_files.h"

namespace tutti {

/// From the folder's log, recipe and samples alone, so it needs neither a model nor an earlier
/// sitting. `status` is as in run.json.
std::string report_page(const RunFiles& files, const Json& status);

}  // namespace tutti
