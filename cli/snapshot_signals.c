#include "cli/snapshot_signals.h"

#include <limits.h>

#include "dcore/base/alloc.h"

static volatile sig_atomic_t count;

static void on_signal(UNUSED int signal)
{
	count = count % SHRT_MAX + 1;
}

const volatile sig_atomic_t *snapshot_signals_count(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_RESTART },
		  NULL);
	return &count;
}
