#include "backend-tracefs/perf/watch.h"

#include <errno.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "backend-tracefs/perf/counter.h"
#include "backend-tracefs/perf/ring.h"
#include "backend-tracefs/task/procfs.h"

enum {
	MOST_THREAD_SEARCHES = 8,
	KERNEL_ENOTSUPP = 524,
	ALL_THREADS = -1,
	ALL_CPUS = -1
};

/* One descriptor of a watch. Threads that inherit it write under its id. */
struct opening {
	const struct watch *watch;
	int32_t thread;
	uint64_t throttled_at;
};

struct watched_thread {
	const struct watch *watch;
	int32_t tid, cpu;
};

struct ring_group {
	struct watches *watches;
	enum watch_purpose purpose;
	bool is_urgent;
	struct perf_ring **rings; /* by CPU; not mapped until that has been online */
};

struct watches {
	struct system *system;
	struct run *run;
	struct arena arena;
	VEC(const struct watch *) all;
	int cpu_count;
	const int64_t *buffer_sizes;
	struct ring_group groups[WATCH_PURPOSES];
	struct table openings;	  /* by id */
	struct table threads;	  /* the set of watched_thread that have descriptors of their own */
	int32_t (*last_exits)[2]; /* by CPU: pid and tid */
	uint64_t throttled, misnamed, lost_stacks;
};

struct watches *watches_create(struct system *system, struct run *run, const int64_t *buffer_sizes)
{
	struct watches *watches = xcalloc(1, sizeof(*watches));

	watches->system = system;
	watches->run = run;
	watches->buffer_sizes = buffer_sizes;
	watches->openings = TABLE_OF(struct opening);
	watches->threads = TABLE_OF(char);
	return watches;
}

void watches_free(struct watches *watches)
{
	vec_free(&watches->all);
	table_free(&watches->openings);
	table_free(&watches->threads);
	arena_free(&watches->arena);
	free(watches);
}

void watch_trace_event(struct watch *watch, struct event_name event)
{
	watch->event = event;
	watch->attributes.type = PERF_TYPE_TRACEPOINT;
	watch->attributes.sample_period = 1;
	/* Without the period, an event that counts nanoseconds gives a sample for each. */
	watch->attributes.sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_PERIOD;
}

/* A thread that began while descriptors were being opened may have its own and inherited ones. */
static bool is_duplicate(const struct watches *watches, const struct opening *opening,
			 const struct perf_sample *sample)
{
	struct watched_thread key = { opening->watch, sample->tid, sample->cpu };

	return opening->thread != ALL_THREADS && opening->thread != sample->tid &&
	       table_find(&watches->threads, &key, sizeof(key));
}

/* The next thread with its id will have only inherited descriptors. */
static void forget_thread(struct watches *watches, const struct watch *watch, int32_t tid)
{
	for (int cpu = 0; watch->pid && cpu < watches->cpu_count; cpu++) {
		struct watched_thread key = { watch, tid, cpu };
		void *entry = table_find(&watches->threads, &key, sizeof(key));

		if (entry)
			table_remove(&watches->threads, entry);
	}
}

static void hear_sample(struct watches *watches, const struct opening *opening, int cpu,
			const struct perf_event_header *record)
{
	const struct watch *watch = opening->watch;
	struct perf_sample sample = { .cpu = cpu };

	perf_sample_parse(&watch->attributes, record, &sample);
	/* A thread gives up its ids a little before its CPU. */
	if (sample.tid == UNKNOWN_ID && watches->last_exits[cpu][1]) {
		sample.pid = watches->last_exits[cpu][0];
		sample.tid = watches->last_exits[cpu][1];
	}
	if (!is_duplicate(watches, opening, &sample) && (!watch->pid || sample.pid == watch->pid))
		watch->on_sample(watch->context, watches->run, &sample);
}

/* Only a clock's period says how many samples a pause was worth. */
static uint64_t samples_in_pause(const struct perf_event_attr *attributes, uint64_t nanoseconds)
{
	bool is_clock = counter_is_clock(attributes->type, attributes->config);

	return is_clock ? MAX(nanoseconds / attributes->sample_period, 1) : 1;
}

static void hear(void *context, int cpu, const struct perf_event_header *record, uint64_t time)
{
	struct watches *watches = ((struct ring_group *)context)->watches;
	const uint64_t *words = (const void *)record;
	const int32_t *ids = (const void *)(record + 1);
	uint64_t id =
		words[record->type == PERF_RECORD_SAMPLE ? 1 : record->size / sizeof(*words) - 1];
	struct opening *opening = table_find(&watches->openings, &id, sizeof(id));

	if (!opening) {
		watches->misnamed += record->type == PERF_RECORD_SAMPLE;
		return;
	}
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		hear_sample(watches, opening, cpu, record);
		return;
	case PERF_RECORD_THROTTLE:
		opening->throttled_at = time;
		return;
	case PERF_RECORD_UNTHROTTLE:
		watches->throttled +=
			samples_in_pause(&opening->watch->attributes,
					 opening->throttled_at ? time - opening->throttled_at : 0);
		opening->throttled_at = 0;
		return;
	case PERF_RECORD_EXIT:
		watches->last_exits[cpu][0] = ids[0];
		watches->last_exits[cpu][1] = ids[2];
		forget_thread(watches, opening->watch, ids[2]);
		break;
	default:
		break;
	}
	if (opening->watch->on_record)
		opening->watch->on_record(opening->watch->context, record);
}

static uint64_t lost(void *context, uint64_t count)
{
	struct ring_group *group = context;

	vec_each(watch, &group->watches->all)
		if ((*watch)->purpose == group->purpose && (*watch)->on_loss)
			(*watch)->on_loss((*watch)->context);
	if (group->purpose == WATCH_STACKS)
		group->watches->lost_stacks += count;
	return group->purpose == WATCH_FIRINGS ? count : 0;
}

static int refused(const char *title, struct diag *diag)
{
	int error = errno;

	if (error == KERNEL_ENOTSUPP)
		return diag_fail(diag, "the kernel cannot probe an instruction among %s", title);
	diag_errno(diag, "cannot open a perf event for %s", title);
	if (error == EACCES || error == EPERM)
		diag_note(diag, NO_LOC,
			  "run as root, with the sysctl kernel.perf_event_paranoid "
			  "below 4 and no seccomp filter on perf_event_open");
	return -1;
}

static int map_ring(struct ring_group *group, int cpu, struct diag *diag)
{
	size_t size = group->watches->buffer_sizes[group->purpose];

	if (perf_ring_is_mapped(group->rings[cpu]) ||
	    perf_ring_map(group->rings[cpu], size, group->is_urgent) == 0)
		return 0;

	autofree char *title = xasprintf("the buffer of CPU %d", cpu);

	return refused(title, diag);
}

static int open_rings(struct watches *watches, const struct watch *watch, live_source_list *sources,
		      struct diag *diag)
{
	struct ring_group *group = &watches->groups[watch->purpose];
	struct perf_ring_owner owner = { hear, lost, group, watch->purpose == WATCH_FIRINGS };

	if (group->rings)
		return 0;
	*group = (struct ring_group){ watches, watch->purpose, watch->is_urgent,
				      arena_array(&watches->arena, struct perf_ring *,
						  watches->cpu_count) };
	for (int cpu = 0; cpu < watches->cpu_count; cpu++) {
		group->rings[cpu] = perf_ring_create(cpu, owner, sources);
		if (!perf_cpu_is_offline(cpu) && map_ring(group, cpu, diag) < 0)
			return -1;
	}
	return 0;
}

/* The descriptors that are being opened for one watch. */
struct request {
	struct watches *watches;
	const struct watch *watch;
	struct perf_event_attr attributes;
	int cpu; /* or ALL_CPUS */
	int error;
	bool found_new;
};

static int open_descriptor(struct request *request, struct perf_ring *ring, int32_t thread, int cpu)
{
	const struct watch *watch = request->watch;
	int fd = perf_open(&request->attributes, thread, cpu);
	uint64_t id;

	if (fd < 0) {
		int error = errno;

		return error == ESRCH || (error == ENODEV && perf_cpu_is_offline(cpu)) ? 0 : error;
	}
	if (perf_ring_adopt(ring, fd, thread != ALL_THREADS) < 0 ||
	    ioctl(fd, PERF_EVENT_IOC_ID, &id) < 0 ||
	    (watch->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, watch->filter) < 0))
		return errno == ESRCH ? 0 : errno;
	*(struct opening *)table_insert(&request->watches->openings, &id, sizeof(id), NULL) =
		(struct opening){ watch, .thread = thread };
	return 0;
}

static void open_for_thread(void *context, int32_t thread)
{
	struct request *request = context;
	struct watches *watches = request->watches;

	for (int cpu = 0; cpu < watches->cpu_count && !request->error; cpu++) {
		struct perf_ring *ring = watches->groups[request->watch->purpose].rings[cpu];
		struct watched_thread key = { request->watch, thread, cpu };
		bool is_new = true;

		if (!perf_ring_is_mapped(ring) || (request->cpu != ALL_CPUS && request->cpu != cpu))
			continue;
		if (thread != ALL_THREADS)
			table_insert(&watches->threads, &key, sizeof(key), &is_new);
		request->found_new |= is_new;
		if (is_new)
			request->error = open_descriptor(request, ring, thread, cpu);
	}
}

/*
 * New threads inherit the events, unless their parent had none yet. In older kernels so do child
 * processes, whose samples are then thrown away.
 */
static void open_for_process(struct request *request)
{
	autofree char *threads = xasprintf("/proc/%d/task", request->watch->pid);

	request->attributes.inherit = request->attributes.task = true;
	request->attributes.inherit_thread =
		system_has(request->watches->system, FEATURE_PERF_THREADS);
	request->found_new = true;
	for (int i = 0; i < MOST_THREAD_SEARCHES && request->found_new; i++) {
		request->found_new = false;
		procfs_each_number(threads, open_for_thread, request);
	}
}

static int open_watch(struct watches *watches, const struct watch *watch, int cpu,
		      struct diag *diag)
{
	struct request request = { watches, watch, watch->attributes, .cpu = cpu };

	if (watch->event.name) {
		const struct event_format *event =
			system_event(watches->system, watch->event.system, watch->event.name);

		if (!event)
			return diag_fail(diag, "the event for %s has gone", watch->title);
		request.attributes.config = event->id;
	}
	if (watch->pid)
		open_for_process(&request);
	else
		open_for_thread(&request, ALL_THREADS);
	errno = request.error;
	return request.error ? refused(watch->title, diag) : 0;
}

void allow_many_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

int watches_open(struct watches *watches, const watch_list *list, live_source_list *sources,
		 struct diag *diag)
{
	if (!list->count)
		return 0;
	vec_each(watch, list)
		vec_push(&watches->all, *watch);
	allow_many_descriptors();
	watches->cpu_count = watches->system->kernel.cpu_count;
	watches->last_exits =
		arena_alloc(&watches->arena, watches->cpu_count * sizeof(*watches->last_exits));
	vec_each(watch, &watches->all)
		if (open_rings(watches, *watch, sources, diag) < 0 ||
		    open_watch(watches, *watch, ALL_CPUS, diag) < 0)
			return -1;
	return 0;
}

int watches_start(struct watches *watches, struct diag *diag)
{
	for (struct ring_group *group = watches->groups; group < watches->groups + WATCH_PURPOSES;
	     group++) {
		for (int cpu = 0; group->rings && cpu < watches->cpu_count; cpu++) {
			if (perf_ring_start(group->rings[cpu]) == 0)
				continue;
			if (errno == EBUSY)
				return diag_fail(diag, "CPU %d has too few counters free", cpu);
			return diag_errno(diag, "cannot start the perf events of CPU %d", cpu);
		}
	}
	return 0;
}

int watches_start_late(struct watches *watches, const watch_list *list, struct diag *diag)
{
	vec_each(watch, list) {
		if (open_watch(watches, *watch, ALL_CPUS, diag) < 0)
			return -1;
		vec_push(&watches->all, *watch);
	}
	return watches_start(watches, diag);
}

/* A process's events go with its threads, so they stay while a CPU is offline. */
static bool is_absent(const struct watches *watches, const struct watch *watch, int cpu)
{
	return !watch->pid || !perf_ring_is_mapped(watches->groups[watch->purpose].rings[cpu]);
}

bool watches_note_absence(struct watches *watches, int cpu)
{
	bool lacks_firings = false;

	vec_each(each, &watches->all) {
		const struct watch *watch = *each;

		if (!is_absent(watches, watch, cpu))
			continue;
		lacks_firings |= watch->purpose == WATCH_FIRINGS && watch->on_sample;
		if (watch->on_loss)
			watch->on_loss(watch->context);
	}
	return lacks_firings;
}

int watches_add_cpu(struct watches *watches, int cpu, struct diag *diag)
{
	for (enum watch_purpose purpose = 0; purpose < WATCH_PURPOSES; purpose++) {
		struct ring_group *group = &watches->groups[purpose];

		if (!group->rings)
			continue;

		bool is_first_time = !perf_ring_is_mapped(group->rings[cpu]);

		perf_ring_close_cpu_events(group->rings[cpu]);
		if (map_ring(group, cpu, diag) < 0)
			return -1;
		vec_each(watch, &watches->all)
			if ((*watch)->purpose == purpose && (is_first_time || !(*watch)->pid) &&
			    open_watch(watches, *watch, cpu, diag) < 0)
				return -1;
	}
	return watches_start(watches, diag);
}

bool watches_report(struct watches *watches, struct printer *printer)
{
	bool has_drops = watches->throttled || watches->misnamed;
	autofree char *stacks =
		xasprintf("%llu user stacks were lost, and show as [lost] (a larger -b may help)",
			  (unsigned long long)watches->lost_stacks);

	if (watches->throttled)
		printer->drops(printer, DROP_RECORD, -1, watches->throttled,
			       "at least: the kernel throttled sampling; sample less often, or "
			       "raise the sysctl kernel.perf_event_max_sample_rate");
	if (watches->misnamed)
		printer->drops(printer, DROP_RECORD, -1, watches->misnamed,
			       "another tool samples the same event, and the kernel mixed them up");
	if (watches->lost_stacks)
		printer->notice(printer, stacks);
	watches->throttled = watches->misnamed = watches->lost_stacks = 0;
	return has_drops;
}
