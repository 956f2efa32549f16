/* Records in, hits out: which records make one hit, and which hits are drops. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ctype.h>
#include <string.h>

#include "backend-tracefs/capture/assembler.h"
#include "t/unit/described_system.h"

/*
 * Each event is a letter. A tracepoint writes its own record T, an optional witness W, and then
 * its eprobes' X and Y. A function's kprobes run newest first: G, then F. P is a hit by itself.
 */
#define EVENTS "TWXYFGP"

enum {
	EVENT_COUNT = sizeof(EVENTS) - 1,
	TRACER = 1,
	THREAD = 7,
	CPUS = 2
};

struct raw_record {
	uint16_t type;
	uint8_t flags, preempt_count;
	int32_t tid;
	int64_t value;
};

struct bench {
	struct options options;
	struct plan plan;
	struct run run;
	struct event_format formats[EVENT_COUNT];
	struct part parts[EVENT_COUNT];
	struct tap tracepoint, function, plain;
	struct assembler *assembler;
	bool has_exited;
	uint64_t time;
	struct strbuf hits; /* for each, the values of its parts: "1-11 " has no second part */
};

struct listening {
	struct bench *bench;
	const struct tap *tap;
};

static void hear(void *context, const struct hit *hit)
{
	struct listening *listening = context;

	for (size_t i = 0; i < listening->tap->parts.count; i++) {
		struct raw_record record = { .value = '-' };

		if (hit->parts[i].data)
			memcpy(&record, hit->parts[i].data, sizeof(record));
		strbuf_putc(&listening->bench->hits, (char)record.value);
	}
	strbuf_putc(&listening->bench->hits, ' ');
}

static void add_part(struct bench *bench, struct tap *tap, char letter, enum part_role role)
{
	size_t index = strchr(EVENTS, letter) - EVENTS;

	bench->formats[index] = (struct event_format){
		.id = letter,
		.common_flags = { .offset = offsetof(struct raw_record, flags), .size = 1 },
		.common_pid = { .offset = offsetof(struct raw_record, tid), .size = 4 },
		.fixed_size = sizeof(struct raw_record),
	};
	bench->parts[index] =
		(struct part){ role, .index = tap->parts.count, .format = &bench->formats[index] };
	vec_push(&tap->parts, &bench->parts[index]);
}

static void add_tap(struct bench *bench, struct tap *tap, enum site_kind kind)
{
	struct listening listening = { bench, tap };

	tap->site.kind = kind;
	vec_push(&tap->listeners,
		 (struct listener){ hear, .context = arena_copy(&bench->run.arena, &listening,
								sizeof(listening)) });
	vec_push(&bench->plan.taps, tap);
}

static int set_up(void **state)
{
	struct bench *bench = *state = xcalloc(1, sizeof(*bench));

	options_init(&bench->options);
	bench->plan.system = described_system_create("6.12", NULL, &bench->options);
	bench->plan.tracer_pid = TRACER;
	bench->run.plan = &bench->plan;
	bench->run.has_exited = &bench->has_exited;
	add_part(bench, &bench->tracepoint, 'T', PART_EVENT);
	add_part(bench, &bench->tracepoint, 'W', PART_WITNESS);
	add_part(bench, &bench->tracepoint, 'X', PART_DATA);
	add_part(bench, &bench->tracepoint, 'Y', PART_TEXT);
	add_tap(bench, &bench->tracepoint, SITE_TRACEPOINT);
	add_part(bench, &bench->function, 'F', PART_DATA);
	add_part(bench, &bench->function, 'G', PART_DATA);
	add_tap(bench, &bench->function, SITE_FUNCTION);
	add_part(bench, &bench->plain, 'P', PART_EVENT);
	add_tap(bench, &bench->plain, SITE_TRACEPOINT);
	bench->assembler = assembler_create(&bench->run, CPUS);
	return 0;
}

static int tear_down(void **state)
{
	autofree struct bench *bench = *state;

	assembler_free(bench->assembler);
	vec_each(tap, &bench->plan.taps) {
		vec_free(&(*tap)->parts);
		vec_free(&(*tap)->listeners);
	}
	vec_free(&bench->plan.taps);
	system_free(bench->plan.system);
	arena_free(&bench->run.arena);
	strbuf_free(&bench->hits);
	return 0;
}

/* "T1 X1" is two records with the value '1'. A small letter is a record from an interrupt. */
static void feed_as(struct bench *bench, size_t cpu, int32_t tid, const char *text)
{
	for (; *text; text += text[2] ? 3 : 2) {
		struct raw_record raw = { toupper(*text), islower(*text) ? IN_HARD_IRQ : 0,
					  .tid = tid, .value = text[1] };
		struct record record = { ++bench->time, (const uint8_t *)&raw, sizeof(raw) };

		assembler_take(bench->assembler, &(struct merged_record){ &record, cpu, cpu }, 1);
	}
}

static void feed(struct bench *bench, const char *text)
{
	feed_as(bench, 0, THREAD, text);
}

/* Ends the stream, and starts afresh. */
static void assert_outcome(struct bench *bench, const char *hits, uint64_t drops)
{
	assembler_expire(bench->assembler, UINT64_MAX);
	assert_string_equal(strbuf_text(&bench->hits), hits);
	assert_int_equal(assembler_take_drops(bench->assembler, 0) +
				 assembler_take_drops(bench->assembler, 1),
			 drops);
	strbuf_truncate(&bench->hits, 0);
}

static void records_make_a_hit_only_in_their_order(void **state)
{
	static const struct {
		const char *records, *hits;
		uint64_t drops;
	} cases[] = {
		{ "P1 P2", "1 2 ", 0 },
		{ "T1 W1 X1 Y1 T2 W2 X2 Y2", "1111 2222 ", 0 },
		{ "G1 F1 G2 F2", "11 22 ", 0 },
		{ "Z1 P2", "2 ", 0 },
		/* A witness may be missing, and is nothing by itself. */
		{ "T1 X1 Y1", "1-11 ", 0 },
		{ "W1 T2 W2 X2 Y2", "2222 ", 0 },
		/* The kernel has thrown away one record. */
		{ "T1 W1 X1 T2 W2 X2 Y2", "2222 ", 1 },
		{ "W1 X1 Y1 T2 W2 X2 Y2", "2222 ", 1 },
		{ "F1 G2 F2", "22 ", 1 },
		{ "T1 X1 G2 F2", "22 ", 1 },
		{ "T1 X1", "", 1 },
		/* An interrupt's hit lies inside another. */
		{ "T1 W1 t2 w2 x2 y2 X1 Y1", "2222 1111 ", 0 },
		{ "G1 p2 F1", "2 11 ", 0 },
		{ "G1 f2 F1", "11 ", 1 },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		feed(*state, cases[i].records);
		assert_outcome(*state, cases[i].hits, cases[i].drops);
	}
}

static void threads_and_cpus_are_never_mixed(void **state)
{
	feed_as(*state, 0, THREAD, "G1");
	feed_as(*state, 0, THREAD + 1, "F2");
	assert_outcome(*state, "", 2);

	feed_as(*state, 0, THREAD, "G1");
	feed_as(*state, 1, THREAD, "G2 F2");
	feed_as(*state, 0, THREAD, "F1");
	assert_outcome(*state, "22 11 ", 0);
}

static void no_hit_spans_a_loss(void **state)
{
	struct bench *bench = *state;

	feed(bench, "G1");
	assembler_interrupt(bench->assembler, 0);
	feed(bench, "F2 G3 F3");
	assert_outcome(bench, "33 ", 1);
}

/* Its absence would otherwise be taken to show that the memory was readable. */
static void a_witness_that_may_have_been_lost_makes_a_drop(void **state)
{
	struct bench *bench = *state;

	assembler_interrupt(bench->assembler, 0);
	feed(bench, "T1 X1 Y1 T2 X2 Y2");
	assert_outcome(bench, "2-22 ", 1);

	bench->run.all_on_time = bench->time + 4;
	feed(bench, "T1 X1 Y1 T2 X2 Y2");
	assert_outcome(bench, "2-22 ", 1);
}

static void a_hit_waits_until_its_time_has_passed(void **state)
{
	struct bench *bench = *state;

	feed(bench, "G1");
	assembler_expire(bench->assembler, bench->time - 1);
	feed(bench, "F1 G2");
	assembler_expire(bench->assembler, bench->time);
	assert_int_equal(assembler_take_drops(bench->assembler, 0), 1);
	assert_outcome(bench, "11 ", 0);
}

static void a_short_record_is_a_drop(void **state)
{
	struct bench *bench = *state;
	struct raw_record raw = { 'P', .tid = THREAD };

	struct record record = { 1, (const uint8_t *)&raw, sizeof(raw) - 1 };

	assembler_take(bench->assembler, &(struct merged_record){ .record = &record }, 1);
	assert_outcome(bench, "", 1);
}

static void the_tracer_is_hidden_but_not_interrupts_that_land_on_it(void **state)
{
	struct bench *bench = *state;

	bench->function.lets_tracer_through = true;
	feed_as(bench, 0, TRACER, "G1 F1 g2 f2");
	feed(bench, "G3 F3");
	assert_outcome(bench, "22 33 ", 0);
}

/* Whatever single record is lost from a stream, no hit has the parts of two. */
static void one_lost_record_never_joins_two_hits(void **state)
{
	static const char stream[] = "T1 W1 X1 Y1 T2 W2 X2 Y2 G3 F3 G4 F4 T5 W5 X5 Y5";
	static const char *const whole[] = { "1111 ", "2222 ", "33 ", "44 ", "5555 " };

	for (size_t lost = 0; lost < sizeof(stream); lost += 3) {
		char records[sizeof(stream)];
		bool is_witness = stream[lost] == 'W';
		STRBUF(hits);

		memcpy(records, stream, sizeof(stream));
		records[lost] = 'Z';
		for (size_t i = 0; i < COUNT_OF(whole); i++)
			if (*whole[i] != stream[lost + 1])
				strbuf_puts(&hits, whole[i]);
			else if (is_witness)
				strbuf_printf(&hits, "%c-%s", *whole[i], whole[i] + 2);
		feed(*state, records);
		assert_outcome(*state, strbuf_text(&hits), !is_witness);
	}
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(records_make_a_hit_only_in_their_order),
		TEST(threads_and_cpus_are_never_mixed),
		TEST(no_hit_spans_a_loss),
		TEST(a_witness_that_may_have_been_lost_makes_a_drop),
		TEST(a_hit_waits_until_its_time_has_passed),
		TEST(a_short_record_is_a_drop),
		TEST(the_tracer_is_hidden_but_not_interrupts_that_land_on_it),
		TEST(one_lost_record_never_joins_two_hits),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
