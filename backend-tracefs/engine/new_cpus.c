#include "backend-tracefs/engine/new_cpus.h"

#include "backend-tracefs/perf/ring.h"
#include "backend-tracefs/tracefs/online_cpus.h"

struct new_cpus {
	struct run *run;
	struct watches *watches;
	int count;
	int announcements;
	uint64_t gap_end;     /* or 0 */
	ino_t incarnations[]; /* by CPU: the last that has had the events */
};

struct new_cpus *new_cpus_create(struct run *run, struct watches *watches)
{
	if (!run->plan->watches.count)
		return NULL;

	int count = run->plan->system->kernel.cpu_count;
	struct new_cpus *cpus = xmalloc(sizeof(*cpus) + count * sizeof(*cpus->incarnations));

	*cpus = (struct new_cpus){ run, watches, count, .announcements = cpu_announcements_open() };
	for (int cpu = 0; cpu < count; cpu++) {
		ino_t incarnation = cpu_incarnation(cpu);

		cpus->incarnations[cpu] = perf_cpu_is_offline(cpu) ? 0 : incarnation;
	}
	return cpus;
}

void new_cpus_free(struct new_cpus *cpus)
{
	if (cpus)
		close_variable(&cpus->announcements);
	free(cpus);
}

int new_cpus_descriptor(const struct new_cpus *cpus)
{
	return cpus ? cpus->announcements : -1;
}

static void report_gap(struct new_cpus *cpus, int cpu)
{
	struct run *run = cpus->run;
	autofree char *text = xasprintf("an unknown number of drops on CPU %d, between its coming "
					"online and its perf events",
					cpu);

	if (run->only_cpu >= 0 && run->only_cpu != cpu)
		return;
	if (!cpus->gap_end)
		run_open_gap(run, PERF_BUFFERS);
	cpus->gap_end = live_clock();
	run->printer->notice(run->printer, text);
}

/* One that is still on its way has run no program yet, and is left for the next look. */
static bool follow(struct new_cpus *cpus, int cpu, bool was_announced, struct diag *diag)
{
	ino_t incarnation = cpu_incarnation(cpu);

	if (incarnation && incarnation == cpus->incarnations[cpu])
		return false;

	bool is_ready = incarnation && !perf_cpu_is_offline(cpu);

	if (!is_ready && !was_announced)
		return false;

	bool lacks_firings = watches_note_absence(cpus->watches, cpu);

	if (is_ready && watches_add_cpu(cpus->watches, cpu, diag) == 0)
		cpus->incarnations[cpu] = incarnation;
	if (lacks_firings)
		report_gap(cpus, cpu);
	return true;
}

bool new_cpus_follow(struct new_cpus *cpus, struct diag *diag)
{
	if (!cpus)
		return false;

	autofree bool *announced = xcalloc(cpus->count, sizeof(*announced));
	bool has_any_come = false;

	cpu_announcements_read(cpus->announcements, announced, cpus->count);
	for (int cpu = 0; cpu < cpus->count && !diag_failed(diag); cpu++)
		has_any_come |= follow(cpus, cpu, announced[cpu], diag);
	return has_any_come;
}

void new_cpus_advance(struct new_cpus *cpus, uint64_t time)
{
	if (!cpus || !cpus->gap_end || time < cpus->gap_end)
		return;
	cpus->gap_end = 0;
	run_close_gap(cpus->run, PERF_BUFFERS);
}
