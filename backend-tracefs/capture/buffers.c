#include "backend-tracefs/capture/buffers.h"

#include <sys/param.h>

#include "backend-tracefs/perf/counter.h"
#include "backend-tracefs/perf/ring.h"

#define KIB INT64_C(1024)
#define MIB (KIB * KIB)
#define SECOND INT64_C(1000000000)

enum {
	/* Each has this fraction of what is free. */
	BUDGET_SHARE = 8,
	AGGREGATION_SHARE = 4,
	VARIABLE_SHARE = 8,
	SPARED_SHARE = 4, /* which not even -b can take */

	SMALLEST_GIVEN_BUFFER = 8 * KIB,
	SMALLEST_BUFFER = 64 * KIB,
	ROOMY_BUFFER = MIB,
	DEFAULT_BUFFER = 4 * MIB,
	STACK_FACTOR = 4, /* a sample with a user stack is as large as a hundred others */
	SPOOL_FACTOR = 4,
	SECONDS_OF_SAMPLES = 2,
	SAMPLE_BYTES = KIB, /* at most, with a kernel stack but no user stack */
	ROW_BYTES = 256,
	FEWEST_ROWS = 128,
};

/* Of one buffer on each CPU. */
struct claim {
	int64_t *size, least;
};

typedef VEC(struct claim) claim_list;

static int64_t budget_left(const struct plan *plan)
{
	return plan->room.bytes ? MAX(plan->room.bytes / BUDGET_SHARE - plan->table_bytes, 0)
				: INT64_MAX;
}

/* Tables have half of the budget. There may be one for each aggregation and each variable. */
int64_t plan_most_rows(const struct plan *plan, int64_t wanted)
{
	size_t tables = plan->program->aggregations.count + plan->program->variables.count;
	int64_t share = plan->room.bytes / BUDGET_SHARE / 2 / (int64_t)MAX(tables, 1);
	int64_t rows = FEWEST_ROWS;

	if (!plan->room.bytes || options_is_given(plan->program->options, "histsize"))
		return wanted;
	/* The kernel rounds up to a power of two. */
	while (2 * rows * ROW_BYTES <= share)
		rows *= 2;
	return MIN(rows, wanted);
}

int64_t plan_charge_rows(struct plan *plan, int64_t rows)
{
	plan->table_bytes += rows * ROW_BYTES;
	return rows;
}

/* Under ring and fill, bufsize bounds the output, and a small one must not cause drops. */
static bool size_is_given(const struct options *options)
{
	return options->bufpolicy == BUFFER_SWITCH && options_is_given(options, "bufsize");
}

static int64_t usual_size(const struct options *options)
{
	return MAX(options->bufsize, size_is_given(options) ? SMALLEST_GIVEN_BUFFER : ROOMY_BUFFER);
}

static struct claim claim_for_instance(const struct options *options, struct instance *instance)
{
	int64_t size = usual_size(options);
	/* Resizing is slow, and the tables' few events have room in a new instance's buffer. */
	bool is_left = !instance->has_records || (instance->keeps_tables && size <= DEFAULT_BUFFER);

	instance->buffer_size = is_left ? NEW_INSTANCE_BUFFER : size;
	return (struct claim){ &instance->buffer_size,
			       size_is_given(options) && !is_left ? size : SMALLEST_BUFFER };
}

/* What a watch can write in a while. Only a clock's rate is known. */
static int64_t room_for_samples(const struct options *options, const struct watch *watch)
{
	const struct perf_event_attr *event = &watch->attributes;
	int64_t most = usual_size(options) * (event->sample_stack_user > KIB ? STACK_FACTOR : 1);

	if (size_is_given(options) || !counter_is_clock(event->type, event->config))
		return most;

	int64_t samples = SECONDS_OF_SAMPLES * SECOND / (int64_t)event->sample_period;

	return MIN(MAX(samples * (SAMPLE_BYTES + event->sample_stack_user), ROOMY_BUFFER), most);
}

static struct claim claim_for_perf(struct plan *plan, enum watch_purpose purpose)
{
	const struct options *options = plan->program->options;
	int64_t *size = &plan->perf_buffer_sizes[purpose];

	vec_each(watch, &plan->watches) {
		int64_t wanted = purpose == WATCH_MAPPINGS
					 ? MAX(usual_size(options) / STACK_FACTOR, ROOMY_BUFFER)
					 : room_for_samples(options, *watch);

		if ((*watch)->purpose == purpose)
			*size = MAX(*size, (int64_t)perf_ring_size(wanted));
	}
	return (struct claim){ size, size_is_given(options) && purpose != WATCH_MAPPINGS
					     ? *size
					     : (int64_t)perf_ring_size(0) };
}

static int64_t size_for_each_cpu(const struct plan *plan)
{
	int64_t total = 0;

	vec_each(instance, &plan->instances)
		total += (*instance)->buffer_size;
	for (enum watch_purpose purpose = 0; purpose < WATCH_PURPOSES; purpose++)
		total += plan->perf_buffer_sizes[purpose];
	return total;
}

static bool halve_largest(const claim_list *claims)
{
	struct claim *largest = NULL;

	vec_each(claim, claims)
		if (*claim->size > claim->least && (!largest || *claim->size > *largest->size))
			largest = claim;
	if (largest)
		*largest->size = MAX(*largest->size / 2, largest->least);
	return largest;
}

/* Spools take memory only while they hold something, so they get what is left over. */
static void size_spools(struct plan *plan, int64_t left)
{
	vec_each(instance, &plan->instances) {
		if (!(*instance)->has_records)
			continue;
		(*instance)->spool_size = MIN(SPOOL_FACTOR * (*instance)->buffer_size,
					      MAX(left, 0) / (int64_t)plan->instances.count);
	}
}

void plan_buffer_sizes(struct plan *plan)
{
	int64_t budget = budget_left(plan) / MAX(plan->online_cpu_count, 1);
	claim_list claims = { 0 };

	vec_each(instance, &plan->instances)
		vec_push(&claims, claim_for_instance(plan->program->options, *instance));
	for (enum watch_purpose purpose = 0; purpose < WATCH_PURPOSES; purpose++)
		vec_push(&claims, claim_for_perf(plan, purpose));
	vec_each(instance, &plan->instances)
		if (!(*instance)->has_records && size_for_each_cpu(plan) > budget)
			(*instance)->buffer_size = SMALLEST_BUFFER;
	while (size_for_each_cpu(plan) > budget && halve_largest(&claims))
		continue;
	size_spools(plan, budget - size_for_each_cpu(plan));
	vec_free(&claims);
}

int plan_check_buffers(const struct plan *plan, struct diag *diag)
{
	int64_t total = size_for_each_cpu(plan) * plan->online_cpu_count + plan->table_bytes;
	int64_t room = plan->room.bytes;

	if (!size_is_given(plan->program->options) || !room || total <= room - room / SPARED_SHARE)
		return 0;
	diag_fail(diag,
		  "with this bufsize, the buffers of %d CPU%s would take %.1f MiB, and %s has "
		  "%.1f MiB free",
		  plan->online_cpu_count, plan->online_cpu_count == 1 ? "" : "s",
		  (double)total / MIB, plan->room.is_cgroups ? "the cgroup" : "the machine",
		  (double)room / MIB);
	diag_note(diag, NO_LOC, "give a smaller -b, or none to have them sized to fit");
	return -1;
}

void fit_vm_limits(struct options *options, struct memory_room room)
{
	if (room.bytes && !options_is_given(options, "aggsize"))
		options->aggsize = MIN(options->aggsize, MAX(room.bytes / AGGREGATION_SHARE, MIB));
	if (room.bytes && !options_is_given(options, "dynvarsize"))
		options->dynvarsize =
			MIN(options->dynvarsize, MAX(room.bytes / VARIABLE_SHARE, MIB));
}
