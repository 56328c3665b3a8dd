// What `bench --profile` adds to its report.
#pragma once

#include "engine/profile.h"
#include "engine/trainer.h"
#include "report/json.h"

namespace tutti {

/// `profile` holds `steps` steps. This also times a large matrix product on the first device.
Json describe_profile(const Profile& profile, Index steps, const Trainer& trainer);

void print_profile(const Json& description);

}  // namespace tutti
