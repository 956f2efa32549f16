/* snapshot_signals.h - SIGUSR1, which asks a run that is recorded for a snapshot. */
#pragma once

#include <signal.h>

/* Catches it from now on. The number changes with each. */
const volatile sig_atomic_t *snapshot_signals_count(void);
