#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "backend-tracefs/offline/scan.h"
#include "t/unit/page_builder.h"
#include "t/unit/recording_dump.h"

enum {
	CPUS = 3,
	THREADS = 40,
	EVENTS = 600
};

/* Gives another reader's records one at a time, and counts them. */
struct slow_reader {
	struct format_reader reader, *inner;
	size_t given;
};

struct slow_stream {
	struct stream stream, *inner;
	struct slow_reader *reader;
	struct record_batch rest;
};

static enum source_status next_record(struct record_source *source, struct record_batch *batch,
				      struct diag *diag)
{
	struct slow_stream *slow = CONTAINER_OF(source, struct slow_stream, stream.source);

	while (!slow->rest.count)
		if (slow->inner->source.next(&slow->inner->source, &slow->rest, diag) !=
		    SOURCE_BATCH)
			return SOURCE_ENDED;
	*batch = (struct record_batch){ slow->rest.records++, .count = 1 };
	slow->rest.count--;
	slow->reader->given++;
	return SOURCE_BATCH;
}

static void close_stream(struct stream *stream)
{
	struct slow_stream *slow = CONTAINER_OF(stream, struct slow_stream, stream);

	slow->inner->close(slow->inner);
	free(slow);
}

static struct stream *open_stream(struct format_reader *reader, size_t index)
{
	struct slow_reader *own = CONTAINER_OF(reader, struct slow_reader, reader);
	struct slow_stream *slow = xmalloc(sizeof(*slow));

	*slow = (struct slow_stream){ { { .next = next_record }, close_stream },
				      own->inner->open_stream(own->inner, index),
				      .reader = own };
	return &slow->stream;
}

static void close_reader(struct format_reader *reader)
{
	struct format_reader *inner = CONTAINER_OF(reader, struct slow_reader, reader)->inner;

	inner->close(inner);
}

static struct capture_file *open_slowly(const struct strbuf *text, struct slow_reader *slow)
{
	DIAG(diag);
	struct recording *recording = recording_from_bytes(text->bytes, text->length, &diag);
	struct capture_file *capture = CONTAINER_OF(recording, struct capture_file, recording);

	assert_non_null(recording);
	*slow = (struct slow_reader){ { capture->reader->stream_count, open_stream, close_reader },
				      .inner = capture->reader };
	capture->reader = &slow->reader;
	return capture;
}

/* Each event gives its thread a name of its own: the event's number. */
static void add_event(struct strbuf *text, int number, uint32_t cpu, uint32_t tid)
{
	strbuf_printf(text,
		      "waker-999 [%03u] ..... 5.%06d: sched_waking: comm=n%d pid=%u prio=120 "
		      "target_cpu=000\n",
		      cpu, number, number, tid);
}

static void a_first_name_is_the_earliest_on_any_cpu(UNUSED void **state)
{
	for (uint64_t seed = 1, random = seed; seed <= 20; random = ++seed) {
		int firsts[THREADS + 1] = { 0 };
		struct slow_reader slow;
		STRBUF(text);

		for (int number = 1; number <= EVENTS; number++) {
			uint32_t tid =
				1 + next_random(&random) % (1 + number * THREADS / (EVENTS + 1));

			/* The CPUs' rates differ, so their readings get out of step. */
			add_event(&text, number, next_random(&random) % 12 * CPUS / 16, tid);
			firsts[tid] = firsts[tid] ?: number;
		}

		struct capture_file *capture = open_slowly(&text, &slow);

		for (int32_t tid = 1; tid <= THREADS; tid++) {
			const struct listed_thread *thread =
				scan_find_thread(&capture->recording, tid);
			autofree char *name = xasprintf("n%d", firsts[tid]);

			assert_string_equal(thread ? thread->name : "n0", name);
		}
		capture->recording.close(&capture->recording);
	}
}

static void a_thread_that_comes_late_costs_no_second_reading(UNUSED void **state)
{
	struct record_batch batch;
	struct slow_reader slow;
	STRBUF(text);
	DIAG(diag);

	for (int number = 1; number <= EVENTS; number++)
		add_event(&text, number, 0, number == EVENTS - 1 ? 2 : 1);

	struct capture_file *capture = open_slowly(&text, &slow);
	struct stream *replayed = scan_open_stream(capture, 0);

	assert_string_equal(scan_find_thread(&capture->recording, 1)->name, "n1");
	for (int i = 0; i < EVENTS; i++)
		assert_int_equal(replayed->source.next(&replayed->source, &batch, &diag),
				 SOURCE_BATCH);
	assert_string_equal(scan_find_thread(&capture->recording, 2)->name, "n599");
	assert_int_equal(slow.given, EVENTS + 2);
	replayed->close(replayed);
	capture->recording.close(&capture->recording);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_first_name_is_the_earliest_on_any_cpu),
		cmocka_unit_test(a_thread_that_comes_late_costs_no_second_reading),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
