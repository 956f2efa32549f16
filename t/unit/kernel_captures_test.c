/*
 * kernel_captures_test.c - t/recordings/kernels/ has each kernel's records as a trace.dat and as
 * two kinds of text. Every field that a text gives must have the value that the trace.dat has.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "backend-tracefs/offline/input/span.h"
#include "backend-tracefs/offline/open.h"
#include "t/unit/recording_dump.h"

/* Its string can be read as one more argument, so the text reader leaves the line out. */
#define AMBIGUOUS_VALUE "mode: 7"

static char *dump_file(const char *kernel, const char *suffix)
{
	autofree char *path = xasprintf("t/recordings/kernels/%s.%s", kernel, suffix);
	STRBUF(dump);
	DIAG(diag);
	struct recording *recording = recording_open(path, NULL, &diag);

	assert_string_equal(strbuf_text(&diag.text), "");
	recording_dump(recording, &dump);
	recording->close(recording);
	return strbuf_take(&dump);
}

static bool contains(struct span text, const char *part)
{
	return span_find_after(text, part, &text);
}

/* "name=12" or "name='a b'". No name of a task in these captures has a quote. */
static struct span take_field(struct span *line)
{
	struct span rest = *line;

	span_take_until(&rest, '=');
	if (span_take(&rest, "'"))
		span_take_until(&rest, '\'');

	struct span field = { line->at, span_take_until(&rest, ' ').end };

	*line = rest;
	return field;
}

/* What the text has no way to show. */
static bool is_excused(struct span field, struct span binary, bool is_report)
{
	if (span_equals(field, "__syscall_nr=-1"))
		return true;
	if (!is_report)
		return false;
	if (span_equals(field, "prev_state=0"))
		return contains(binary, " prev_state=256 ");
	return contains(binary, "sys_enter_futex") &&
	       (span_equals(field, "utime=0") || span_equals(field, "uaddr2=0") ||
		span_equals(field, "val3=0"));
}

static void assert_same_record(struct span text, struct span binary, bool is_report)
{
	autofree char *padded = xasprintf("%.*s ", SPAN_ARGS(binary));

	/* The stream, the time, the thread and the event. */
	for (int column = 0; column < 4; column++) {
		struct span ours = span_take_until(&text, ' ');
		struct span theirs = span_take_until(&binary, ' ');

		if (column == 1)
			continue; /* text rounds it to microseconds */
		assert_int_equal(span_length(ours), span_length(theirs));
		assert_memory_equal(ours.at, theirs.at, span_length(ours));
	}
	assert_false(span_is_empty(text));
	while (!span_is_empty(text)) {
		struct span field = take_field(&text);
		autofree char *wanted = xasprintf(" %.*s ", SPAN_ARGS(field));

		if (!strstr(padded, wanted) && !is_excused(field, span_of(padded), is_report))
			fail_msg("the text has%sfor %s", wanted, padded);
	}
}

/* Passes over other CPUs' records, messages, and what follows a newline in a call's data. */
static bool take_record(struct span *dump, const char *stream, struct span *line)
{
	while (!span_is_empty(*dump)) {
		*line = span_take_until(dump, '\n');
		if (span_starts_with(*line, stream) && !contains(*line, AMBIGUOUS_VALUE))
			return true;
	}
	return false;
}

static void assert_same_records(const char *kernel, const char *suffix)
{
	static const char *const streams[] = { "0.0 ", "0.1 " };
	autofree char *text_dump = dump_file(kernel, suffix);
	autofree char *binary_dump = dump_file(kernel, "dat");
	size_t count = 0;

	for (size_t i = 0; i < COUNT_OF(streams); i++) {
		struct span texts = span_of(text_dump), binaries = span_of(binary_dump);
		struct span text = { 0 }, binary;

		for (; take_record(&binaries, streams[i], &binary); count++) {
			assert_true(take_record(&texts, streams[i], &text));
			assert_same_record(text, binary, !strcmp(suffix, "report"));
		}
		assert_false(take_record(&texts, streams[i], &text));
	}
	assert_true(count > 300);
}

static void the_text_of_5_10_agrees(UNUSED void **state)
{
	assert_same_records("5.10", "txt");
}

static void the_report_of_5_10_agrees(UNUSED void **state)
{
	assert_same_records("5.10", "report");
}

static void the_text_of_7_2_agrees(UNUSED void **state)
{
	assert_same_records("7.2", "txt");
}

static void the_report_of_7_2_agrees(UNUSED void **state)
{
	assert_same_records("7.2", "report");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_text_of_5_10_agrees),
		cmocka_unit_test(the_report_of_5_10_agrees),
		cmocka_unit_test(the_text_of_7_2_agrees),
		cmocka_unit_test(the_report_of_7_2_agrees),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
