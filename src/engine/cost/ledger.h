// What one GPU would be asked to do in a step. It is counted by queuing the real step on a device
// that runs nothing, so it needs no GPU, and says nothing of time.
#pragma once

#include "engine/cost/ledger_device.h"
#include "engine/task.h"
#include "engine/train_options.h"

namespace tutti::engine {

/// Of the first step, on the first of `replicas`.
Ledger ledger_of(const Task& task, const TrainOptions& options, int replicas);

}  // namespace tutti::engine
