#include "backend-tracefs/providers/syscall/dispatched_calls.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>

#include "backend-tracefs/capture/define.h"
#include "backend-tracefs/stream/live_source.h"
#include "backend-tracefs/tracefs/files.h"

#define AHEAD_INSTANCE "ahead"
#define BUFFER_KB "512"

/* What the kernel saw at the dispatcher's entry, or at its return. */
struct sighting {
	uint64_t time;
	int32_t tid;
	bool is_return, is_claimed;
	int64_t value; /* the call's number, or its result */
	uint64_t arguments[SYSCALL_ARGUMENTS];
};

struct caller {
	size_t next;		    /* its first sighting that the stream has not come to, */
	size_t end;		    /* and the one after its last */
	struct announced_call last; /* that has begun, until its return is seen */
	bool has_result;
};

struct dispatched_calls {
	struct tasks *tasks;
	struct plan *plan;
	const struct instance *instance;
	const char *events[DIRECTIONS];
	const char *folder;
	uint64_t read_at;
	uint64_t lost_until;
	VEC(struct sighting) sightings; /* by thread, and then by time */
	struct table *callers;		/* by thread */
};

static void add_event(struct dispatched_calls *calls, enum direction direction, const char *fetches,
		      const char *filter)
{
	struct plan *plan = calls->plan;
	enum kernel_function function = system_arch(plan->system)->compat_dispatch;
	struct site site = direction == ENTRY ? ENTRY_OF(function) : RETURN_OF(function);
	const char *name = define_event(plan, site_resolve(plan->system, site), fetches, NULL);
	autofree char *filter_file = xasprintf("events/%s/%s/filter", plan->group, name);
	autofree char *enable_file = xasprintf("events/%s/%s/enable", plan->group, name);

	calls->events[direction] = name;
	if (filter)
		plan_write(plan, PHASE_ENABLE, calls->instance, filter_file, filter);
	plan_write(plan, PHASE_ENABLE, calls->instance, enable_file, "1");
}

static struct speller speller_at(struct plan *plan, enum site_kind kind)
{
	struct site site = { kind, .function = system_arch(plan->system)->compat_dispatch };

	return plan_speller(plan, site_resolve(plan->system, site));
}

static void add_entry_event(struct dispatched_calls *calls)
{
	const struct arch *arch = system_arch(calls->plan->system);
	struct speller speller = speller_at(calls->plan, SITE_FUNCTION);
	autofree char *filter = xasprintf("segment==%d", arch->compat_trap->wide_segment);
	STRBUF(fetches);

	list_fetch(&fetches, &speller, "value", AS(arch->compat_number, S32));
	for (int i = 0; i < SYSCALL_ARGUMENTS; i++)
		list_fetch(&fetches, &speller, (char[]){ 'a', '0' + i, '\0' },
			   AS(LOAD(ARG(1), arch->compat_argument_offsets[i]), U64));
	list_fetch(&fetches, &speller, "segment",
		   AS(LOAD(ARG(1), arch->compat_trap->segment_offset), U16));
	add_event(calls, ENTRY, fetches.bytes, filter);
}

void dispatched_calls_want_results(struct dispatched_calls *calls)
{
	struct speller speller = speller_at(calls->plan, SITE_RETURN);
	STRBUF(fetches);

	list_fetch(&fetches, &speller, "value", AS(RESULT, SIGNED_WORD));
	add_event(calls, RETURN, fetches.bytes, NULL);
}

/* The fields are in the order of the definition. */
static void add_sighting(struct dispatched_calls *calls, const struct event_format *format,
			 enum direction direction, const struct record *record)
{
	const struct event_field *value = event_field_find(format, "value");
	struct sighting sighting = { record->timestamp,
				     event_field_value(&format->common_pid, record->data),
				     direction == RETURN,
				     .value = event_field_value(value, record->data) };

	for (int i = 0; direction == ENTRY && i < SYSCALL_ARGUMENTS; i++)
		sighting.arguments[i] = event_field_value(value + 1 + i, record->data);
	vec_push(&calls->sightings, sighting);
}

static void add_batch(struct dispatched_calls *calls, const struct record_batch *batch,
		      struct diag *diag)
{
	struct catalog *catalog = calls->plan->system->kernel.events;

	for (enum direction direction = ENTRY; direction < DIRECTIONS; direction++) {
		const struct event_format *format =
			calls->events[direction] ? catalog->find(catalog, calls->plan->group,
								 calls->events[direction], diag)
						 : NULL;

		for (size_t i = 0; format && i < batch->count; i++)
			if (batch->records[i].size >= format->fixed_size &&
			    *(const uint16_t *)batch->records[i].data == format->id)
				add_sighting(calls, format, direction, &batch->records[i]);
	}
}

static void read_source(struct dispatched_calls *calls, struct record_source *source,
			struct diag *diag)
{
	struct record_batch batch = { 0 };

	while (source->next(source, &batch, diag) == SOURCE_BATCH) {
		if (batch.follows_loss)
			calls->lost_until = live_clock();
		add_batch(calls, &batch, diag);
		if (batch.count && batch.records[batch.count - 1].timestamp > calls->read_at)
			return;
		batch = (struct record_batch){ 0 };
	}
}

/* On nearly every machine there never are any, and this finds that out for all CPUs at once. */
static bool may_have_records(const struct dispatched_calls *calls)
{
	autofree char *path = xasprintf("%s/trace_pipe", calls->folder);
	autoclose int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return fd < 0 || poll(&(struct pollfd){ fd, .events = POLLIN }, 1, 0) != 0;
}

static int compare_sightings(const void *left, const void *right)
{
	const struct sighting *a = left, *b = right;

	return a->tid != b->tid ? (a->tid > b->tid) - (a->tid < b->tid)
				: (a->time > b->time) - (a->time < b->time);
}

/* Takes in what the thread did before a time. */
static void advance(struct dispatched_calls *calls, struct caller *caller, uint64_t time)
{
	for (; caller->next < caller->end; caller->next++) {
		const struct sighting *seen = &calls->sightings.items[caller->next];

		if (seen->time >= time)
			return;
		caller->has_result = seen->is_return;
		if (seen->is_return)
			caller->last.result = seen->value;
		else
			caller->last = (struct announced_call){ true, .number = seen->value };
	}
}

/* Keeps the sightings that the stream has yet to come to, and the callers that are still there. */
static void forget_past(struct dispatched_calls *calls, uint64_t now)
{
	VEC(struct caller *) gone = { 0 };
	struct caller *caller;
	size_t kept = 0;

	table_each(caller, calls->callers) {
		const int32_t *tid = table_key(calls->callers, caller, NULL);

		advance(calls, caller, now);
		caller->next = caller->end = 0;
		if (!task_find(&calls->tasks->table, *tid))
			vec_push(&gone, caller);
	}
	vec_each(each, &gone)
		table_remove(calls->callers, *each);
	vec_free(&gone);
	vec_each(seen, &calls->sightings)
		if (seen->time >= now)
			calls->sightings.items[kept++] = *seen;
	calls->sightings.count = kept;
}

/* A 32-bit program has returns too, but no entries. */
static void index_sightings(struct dispatched_calls *calls)
{
	struct sighting *all = calls->sightings.items;

	if (calls->sightings.count)
		qsort(all, calls->sightings.count, sizeof(*all), compare_sightings);
	for (size_t i = 0; i < calls->sightings.count; i++) {
		struct caller *caller = all[i].is_return ? table_find(calls->callers, &all[i].tid,
								      sizeof(all[i].tid))
							 : table_insert(calls->callers, &all[i].tid,
									sizeof(all[i].tid), NULL);

		if (caller && !caller->end)
			caller->next = i;
		if (caller)
			caller->end = i + 1;
	}
}

static OUT_OF_LINE void read_ahead(struct dispatched_calls *calls, uint64_t now)
{
	live_source_list sources = { 0 };
	DIAG(diag);

	if (!calls->folder) {
		autotracefs struct tracefs_instance *tracefs = tracing_find(&diag);
		autofree char *path = tracefs ? tracing_path(tracefs, calls->instance->path) : NULL;

		calls->folder = arena_strdup(&calls->plan->arena, path ?: "");
	}
	calls->read_at = live_clock();
	forget_past(calls, now);
	if (may_have_records(calls))
		ring_sources_open(calls->folder, 0, &sources, &diag);
	vec_each(source, &sources) {
		if (!diag_failed(&diag))
			read_source(calls, &(*source)->source, &diag);
		(*source)->close(*source);
	}
	vec_free(&sources);
	if (diag_failed(&diag))
		calls->lost_until = calls->read_at;
	index_sightings(calls);
}

/* The stream has come to the end of a round, and what it runs next may be newer than the reading.
 */
static void end_round(void *context, UNUSED struct run *run, uint64_t now)
{
	struct dispatched_calls *calls = context;

	calls->read_at = 0;
	if (now != UINT64_MAX)
		return;
	table_free(calls->callers);
	vec_free(&calls->sightings);
}

struct dispatched_calls *dispatched_calls_plan(struct tasks *tasks, struct plan *plan)
{
	struct dispatched_calls *calls = arena_new(&plan->arena, struct dispatched_calls);
	const struct instance *instance = plan_instance(plan, AHEAD_INSTANCE);

	*calls = (struct dispatched_calls){ tasks, plan, instance,
					    .callers = plan_table(plan, sizeof(struct caller)) };
	plan_write(plan, PHASE_CREATE, instance, "trace_options", "overwrite");
	plan_write(plan, PHASE_CREATE, instance, "trace_options", "nostacktrace");
	plan_write(plan, PHASE_CREATE, instance, "trace_clock", "mono");
	plan_write(plan, PHASE_CREATE, instance, "buffer_percent", "0");
	vec_last(&plan->steps.phases[PHASE_CREATE])->may_be_refused = true;
	add_entry_event(calls);
	plan_write(plan, PHASE_ENABLE, instance, "buffer_size_kb", BUFFER_KB);
	plan_write(plan, PHASE_FOLLOW, instance, "tracing_on", "1");
	vec_push(&plan->timers, (struct timer){ end_round, calls });
	return calls;
}

/* A 64-bit call may come between, even with the same number, but its arguments are elsewhere. */
static bool is_next_call(struct dispatched_calls *calls, struct caller *caller,
			 const struct hit *hit, int64_t number, const struct capture *arguments)
{
	struct sighting *next =
		caller->next < caller->end ? &calls->sightings.items[caller->next] : NULL;
	uint32_t size;
	const uint8_t *bytes = hit_bytes(hit, arguments, &size);

	caller->last.is_present = false;
	if (!next || next->is_return || next->is_claimed || next->value != number || !bytes ||
	    size != sizeof(next->arguments) || memcmp(bytes, next->arguments, size) != 0)
		return false;
	return next->is_claimed = true;
}

static bool is_last_call(struct caller *caller, int64_t number, int64_t result)
{
	struct announced_call last = caller->last;

	caller->last.is_present = false;
	return last.is_present && last.number == number &&
	       (!caller->has_result || last.result == result);
}

enum call_width dispatched_calls_find(struct dispatched_calls *calls, const struct hit *hit,
				      enum direction direction, int64_t number,
				      const struct capture *value)
{
	if (hit->timestamp > calls->read_at)
		read_ahead(calls, hit->timestamp);

	struct caller *caller = calls->callers->count
					? table_find(calls->callers, &hit->tid, sizeof(hit->tid))
					: NULL;

	if (!caller)
		return AS_ITS_PROCESS;
	advance(calls, caller, hit->timestamp);
	if (direction == ENTRY ? is_next_call(calls, caller, hit, number, value)
			       : is_last_call(caller, number, hit_value(hit, value)))
		return NARROW_CALL;
	return hit->timestamp < calls->lost_until ? UNKNOWN_WIDTH : AS_ITS_PROCESS;
}
