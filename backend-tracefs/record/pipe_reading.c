#include "backend-tracefs/record/pipe_reading.h"

#include "backend-tracefs/stream/live_source.h"
#include "dcore/base/period.h"

static bool may_read(struct parse_watcher *watcher, UNUSED uint64_t size, UNUSED double share)
{
	struct pipe_reading *reading = CONTAINER_OF(watcher, struct pipe_reading, watcher);
	struct printer *printer = reading->run->printer;
	DIAG(ignored); /* the printer fails again at the end */

	if (*reading->interrupted && !reading->deadline)
		reading->deadline = live_clock() + SECOND;
	reading->has_left = printer->flush(printer, &ignored) < 0 ||
			    (reading->deadline && live_clock() >= reading->deadline);
	return !reading->has_left &&
	       (reading->ends_with_run || !vm_has_exited(reading->run->vm, NULL));
}

const volatile sig_atomic_t *pipe_reading_start(struct pipe_reading *reading,
						struct pipe_window *pipe, struct run *run,
						const volatile sig_atomic_t *interrupted,
						bool ends_with_run)
{
	*reading = (struct pipe_reading){
		{ may_read }, run, interrupted, .ends_with_run = ends_with_run
	};
	if (!pipe)
		return interrupted;
	pipe->watcher = &reading->watcher;
	return &reading->has_left;
}
