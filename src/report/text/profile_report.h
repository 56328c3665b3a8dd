// What `bench --profile` adds to its report.
#pragma once

#include "core/json.h"
#include "engine/cost/profile.h"
#include "engine/trainer.h"

namespace tutti::report {

/// `profile` holds `steps` steps. This also times a large matrix product on the first device.
Json describe_profile(const engine::Profile& profile, Index steps, const engine::Trainer& trainer);

void print_profile(const Json& description);

}  // namespace tutti::report
