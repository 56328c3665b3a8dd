// report.html: one page that needs no other file, no network and no script.
#pragma once

#include "run/run_files.h"

namespace tutti::report {

/// From the folder's log, recipe, samples and saved scores, so it needs neither a model nor an
/// earlier invocation. `status` is as in run.json.
std::string report_page(const run::RunFiles& files, const Json& status);

}  // namespace tutti::report
