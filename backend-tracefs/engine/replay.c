/* replay.c - runs a plan over a recording. */
#include "backend-tracefs/capture/define.h"
#include "backend-tracefs/engine/pump.h"
#include "backend-tracefs/engine/run.h"

int run_replay(const struct run *run, struct diag *diag)
{
	struct recording *recording = run->backend->system.recording;
	struct printer *printer = run->plan->printer;
	uint64_t start = 0;

	vec_each(warning, &recording->warnings)
		printer->notice(printer, *warning);
	if (locate_captures(run->plan, diag) < 0)
		return -1;

	struct pump *pump = pump_create(run->backend, run->plan, recording->sources.items,
					recording->sources.count, run->interrupted, diag);

	run->started(run->context);
	backend_seed(run->backend);
	pump_peek(pump, &start);
	pump_begin(pump, start);
	pump_run(pump, UINT64_MAX);
	pump_end(pump, pump_time(pump));
	pump_free(pump);
	return printer->flush(printer, diag) < 0 || diag_failed(diag) ? -1 : 0;
}
