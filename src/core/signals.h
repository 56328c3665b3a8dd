// SIGINT, SIGTERM, SIGHUP and SIGUSR1, which ask a run to save and pause.
#pragma once

namespace tutti {

/// From now on they end the process at once as paused, for as long as it has nothing to save.
void exit_on_signals();

/// From now on they only set the flag below. Ctrl-C again, a second or more later, still kills.
void defer_signals();

bool pause_signalled();

}  // namespace tutti
