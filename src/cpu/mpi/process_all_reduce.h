// Joining the other processes of a launcher, and the sum between them in host memory.
#pragma once

#include "device/communicator.h"
#include "device/processes.h"

namespace tutti::cpu {

/// How many processes mpirun or srun has started for this job; 1 without either.
int launched_processes();

/// Loads MPI, and waits for all of them.
Processes& join_processes();

std::unique_ptr<Communicator> make_process_all_reduce(Processes& processes);

}  // namespace tutti::cpu
