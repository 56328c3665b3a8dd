// Finds out why a step was refused, by running it again under inspection.
#pragma once

#include "engine/run.h"
#include "engine/step/replica.h"

namespace tutti::engine {

/// All replicas call this together, and get the same account: where the first bad value arose, from
/// which files, and whether an example or the weights are to blame. If a device is, it throws a
/// SharedFault. Weights and optimizer stay as they are, but what was fed is lost.
std::string explain_refusal(const RunContext& run, Replica& replica, const RunState& state,
                            const StepInputs& inputs, const StepResult& result);

}  // namespace tutti::engine
