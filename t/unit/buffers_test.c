#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "backend-tracefs/capture/buffers.h"
#include "t/unit/planner.h"

#define KIB INT64_C(1024)
#define MIB (KIB * KIB)

struct sized {
	int64_t events, spool, tables, samples, mappings;
	struct strbuf refusal;
};

/* A run with an instance for events, the tables, and profile-97 with user stacks. */
static struct sized size_run(int64_t room, int cpus, const char *bufsize)
{
	struct options options;
	struct program program = { .options = &options };
	struct plan *plan = xmalloc(sizeof(*plan));
	DIAG(diag);

	options_init(&options);
	if (bufsize)
		options_set(&options, "bufsize", bufsize, NO_LOC, &diag);
	*plan = (struct plan){
		.program = &program, .group = "g", .room.bytes = room, .online_cpu_count = cpus
	};

	struct instance *events = plan_instance(plan, MAIN_INSTANCE);
	struct instance *tables = plan_instance(plan, TABLE_INSTANCE);
	struct watch *profile = plan_watch(plan, WATCH_FIRINGS, "profile-97");

	events->has_records = tables->has_records = true;
	profile->attributes.config = PERF_COUNT_SW_CPU_CLOCK;
	profile->attributes.sample_period = 1000000000 / 97;
	profile->attributes.sample_stack_user = options.ustackbytes;
	plan_watch(plan, WATCH_MAPPINGS, "mappings");
	plan_finish_instances(plan);
	plan_check_buffers(plan, &diag);

	struct sized sized = { events->buffer_size, events->spool_size, tables->buffer_size,
			       plan->perf_buffer_sizes[WATCH_FIRINGS],
			       .mappings = plan->perf_buffer_sizes[WATCH_MAPPINGS] };

	if (diag_failed(&diag))
		strbuf_puts(&sized.refusal, strbuf_text(&diag.text));
	plan_free(plan);
	return sized;
}

static void a_roomy_machine_gives_what_is_wanted(UNUSED void **state)
{
	struct sized sized = size_run(1800 * MIB, 2, NULL);

	assert_int_equal(sized.events, 4 * MIB);
	assert_int_equal(sized.spool, 16 * MIB);
	assert_int_equal(sized.tables, NEW_INSTANCE_BUFFER);
	assert_int_equal(sized.samples, 4 * MIB);
	assert_int_equal(sized.mappings, MIB);
}

static void all_cpus_together_take_an_eighth_of_what_is_free(UNUSED void **state)
{
	for (int cpus = 1; cpus <= 256; cpus *= 4) {
		for (int64_t room = 3 * MIB * cpus; room < 4096 * MIB; room += room / 3) {
			struct sized sized = size_run(room, cpus, NULL);
			int64_t each = sized.events + sized.spool + sized.tables + sized.samples +
				       sized.mappings;

			assert_true(each * cpus <= room / 8);
			assert_true(each * cpus > room / 16 || sized.spool == 16 * MIB);
			assert_int_equal(__builtin_popcountll(sized.samples), 1);
		}
	}
}

static void with_nothing_free_the_smallest_are_tried(UNUSED void **state)
{
	struct sized sized = size_run(1, 2, NULL);

	assert_int_equal(sized.events, 64 * KIB);
	assert_int_equal(sized.spool, 0);
	assert_int_equal(sized.samples, 128 * KIB);
	assert_int_equal(sized.refusal.length, 0);
}

static void a_given_size_wins_unless_it_cannot_fit(UNUSED void **state)
{
	struct sized sized = size_run(64 * MIB, 2, "4m");

	assert_int_equal(sized.events, 4 * MIB);
	assert_int_equal(sized.samples, 16 * MIB);
	assert_int_equal(sized.refusal.length, 0);
	sized = size_run(64 * MIB, 4, "4m");
	assert_holds(&sized.refusal, "4 CPUs would take 80.8 MiB, and the machine has 64.0 MiB");
	strbuf_free(&sized.refusal);
}

static void tables_share_the_budget(UNUSED void **state)
{
	struct options options;
	struct program program = { .options = &options, .aggregations.count = 2 };
	struct plan roomy = { .program = &program, .room.bytes = 1024 * MIB };
	struct plan tight = { .program = &program, .room.bytes = 32 * MIB };
	DIAG(diag);

	options_init(&options);
	assert_int_equal(plan_most_rows(&roomy, 32768), 32768);
	assert_int_equal(plan_most_rows(&tight, 32768), 4096);
	assert_int_equal(plan_most_rows(&tight, 200), 200);
	options_set(&options, "histsize", "32768", NO_LOC, &diag);
	assert_int_equal(plan_most_rows(&tight, 32768), 32768);
}

static void the_vm_keeps_the_limits_that_were_given(UNUSED void **state)
{
	struct options options;
	DIAG(diag);

	options_init(&options);
	options_set(&options, "dynvarsize", "256m", NO_LOC, &diag);
	fit_vm_limits(&options, (struct memory_room){ .bytes = 32 * MIB });
	assert_int_equal(options.aggsize, 8 * MIB);
	assert_int_equal(options.dynvarsize, 256 * MIB);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_roomy_machine_gives_what_is_wanted),
		cmocka_unit_test(all_cpus_together_take_an_eighth_of_what_is_free),
		cmocka_unit_test(with_nothing_free_the_smallest_are_tried),
		cmocka_unit_test(a_given_size_wins_unless_it_cannot_fit),
		cmocka_unit_test(tables_share_the_budget),
		cmocka_unit_test(the_vm_keeps_the_limits_that_were_given),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
