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
	MAPPING_BUFFER_SIZE = 1 << 20,
	STACK_BUFFER_FACTOR = 4, /* a sample with a user stack is as large as a hundred others */
	MOST_THREAD_SEARCHES = 8,
	KERNEL_ENOTSUPP = 524,
	ALL_THREADS = -1
};

/* One descriptor of a watch. Threads that inherit it write under its id. */
struct opening {
	const struct watch *watch;
	int32_t thread;
	uint64_t throttled_at;
};

struct watched_thread {
	const struct watch *watch;
	int64_t tid;
};

struct ring_group {
	struct watches *watches;
	enum watch_purpose purpose;
	struct perf_ring **rings; /* by CPU; NULL for one that is offline */
};

struct watches {
	struct system *system;
	struct run *run;
	struct arena arena;
	VEC(const struct watch *) all;
	int cpu_count;
	struct ring_group groups[WATCH_PURPOSES];
	struct table openings;	  /* by id */
	struct table threads;	  /* the set of watched_thread that have descriptors of their own */
	int32_t (*last_exits)[2]; /* by CPU: pid and tid */
	uint64_t throttled, misnamed, lost_stacks;
};

struct watches *watches_create(struct system *system, struct run *run)
{
	struct watches *watches = xcalloc(1, sizeof(*watches));

	watches->system = system;
	watches->run = run;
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
static bool is_duplicate(const struct watches *watches, const struct opening *opening, int32_t tid)
{
	struct watched_thread key = { opening->watch, tid };

	return opening->thread != ALL_THREADS && opening->thread != tid &&
	       table_find(&watches->threads, &key, sizeof(key));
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
	if (!is_duplicate(watches, opening, sample.tid) &&
	    (!watch->pid || sample.pid == watch->pid))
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

static size_t buffer_size(const struct watches *watches, enum watch_purpose purpose)
{
	size_t size = watches->system->options->bufsize;

	if (purpose == WATCH_MAPPINGS)
		return MAX(size / STACK_BUFFER_FACTOR, MAPPING_BUFFER_SIZE);
	vec_each(watch, &watches->all)
		if ((*watch)->purpose == purpose && (*watch)->attributes.sample_stack_user)
			return size * STACK_BUFFER_FACTOR;
	return size;
}

static int open_rings(struct watches *watches, const struct watch *watch, live_source_list *sources,
		      struct diag *diag)
{
	struct ring_group *group = &watches->groups[watch->purpose];

	if (group->rings)
		return 0;
	*group = (struct ring_group){ watches, watch->purpose,
				      arena_array(&watches->arena, struct perf_ring *,
						  watches->cpu_count) };
	for (int cpu = 0; cpu < watches->cpu_count; cpu++) {
		group->rings[cpu] =
			perf_ring_open(cpu, buffer_size(watches, watch->purpose), watch->is_urgent,
				       (struct perf_ring_owner){ hear, lost, group,
								 watch->purpose == WATCH_FIRINGS },
				       sources);
		if (!group->rings[cpu] && errno != ENODEV)
			return refused(watch->title, diag);
	}
	return 0;
}

static int open_for_thread(struct watches *watches, const struct watch *watch,
			   const struct perf_event_attr *attributes, int32_t thread)
{
	for (int cpu = 0; cpu < watches->cpu_count; cpu++) {
		struct perf_ring *ring = watches->groups[watch->purpose].rings[cpu];
		uint64_t id;

		if (!ring)
			continue;

		int fd = perf_open(attributes, thread, cpu);

		if (fd < 0 || perf_ring_adopt(ring, fd) < 0 ||
		    ioctl(fd, PERF_EVENT_IOC_ID, &id) < 0 ||
		    (watch->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, watch->filter) < 0))
			return errno == ESRCH ? 0 : -1;
		*(struct opening *)table_insert(&watches->openings, &id, sizeof(id), NULL) =
			(struct opening){ watch, .thread = thread };
	}
	return 0;
}

struct thread_search {
	struct watches *watches;
	const struct watch *watch;
	struct perf_event_attr attributes;
	int error;
	bool found_new;
};

static void visit_thread(void *context, int32_t tid)
{
	struct thread_search *search = context;
	struct watched_thread key = { search->watch, tid };
	bool is_new;

	table_insert(&search->watches->threads, &key, sizeof(key), &is_new);
	search->found_new |= is_new;
	if (is_new && !search->error &&
	    open_for_thread(search->watches, search->watch, &search->attributes, tid) < 0)
		search->error = errno;
}

/*
 * New threads inherit the events, unless their parent had none yet. In older kernels so do child
 * processes, whose samples are then thrown away.
 */
static int open_for_process(struct watches *watches, const struct watch *watch,
			    const struct perf_event_attr *attributes)
{
	autofree char *threads = xasprintf("/proc/%d/task", watch->pid);
	struct thread_search search = { watches, watch, *attributes, .found_new = true };

	search.attributes.inherit = true;
	search.attributes.inherit_thread = system_has(watches->system, FEATURE_PERF_THREADS);
	for (int i = 0; i < MOST_THREAD_SEARCHES && search.found_new; i++) {
		search.found_new = false;
		procfs_each_number(threads, visit_thread, &search);
	}
	errno = search.error;
	return search.error ? -1 : 0;
}

static int open_watch(struct watches *watches, const struct watch *watch, struct diag *diag)
{
	struct perf_event_attr attributes = watch->attributes;

	if (watch->event.name) {
		const struct event_format *event =
			system_event(watches->system, watch->event.system, watch->event.name);

		if (!event)
			return diag_fail(diag, "the event for %s has gone", watch->title);
		attributes.config = event->id;
	}
	if ((watch->pid ? open_for_process(watches, watch, &attributes)
			: open_for_thread(watches, watch, &attributes, ALL_THREADS)) < 0)
		return refused(watch->title, diag);
	return 0;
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
		    open_watch(watches, *watch, diag) < 0)
			return -1;
	return 0;
}

int watches_start(struct watches *watches, struct diag *diag)
{
	for (struct ring_group *group = watches->groups; group < watches->groups + WATCH_PURPOSES;
	     group++) {
		for (int cpu = 0; group->rings && cpu < watches->cpu_count; cpu++) {
			if (!group->rings[cpu] || perf_ring_start(group->rings[cpu]) == 0)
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
	vec_each(watch, list)
		if (open_watch(watches, vec_push(&watches->all, *watch), diag) < 0)
			return -1;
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
