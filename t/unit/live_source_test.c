/* A buffer's last count has what the kernel overwrote, and what it passed over. */
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#include "backend-tracefs/stream/live_source.h"
#include "dcore/base/alloc.h"

static int stats; /* the file, while a buffer is being asked */

/* Asks a buffer with these statistics, which gives so many pages before it is empty. */
static uint64_t ask(uint64_t (*question)(struct live_source *), int unread, int overrun, int pages)
{
	char instance[] = P_tmpdir "/live-source-XXXXXX";
	autofree char *page = xcalloc(1, getpagesize());
	live_source_list sources = { 0 };
	DIAG(diag);

	assert_non_null(mkdtemp(instance));

	int top = open(instance, O_PATH);

	mkdirat(top, "per_cpu", S_IRWXU);
	mkdirat(top, "per_cpu/cpu0", S_IRWXU);
	mkfifoat(top, "per_cpu/cpu0/trace_pipe_raw", S_IRWXU);

	stats = openat(top, "per_cpu/cpu0/stats", O_WRONLY | O_CREAT, S_IRWXU);

	int pipe = openat(top, "per_cpu/cpu0/trace_pipe_raw", O_RDWR);

	dprintf(stats, "entries: %d\noverrun: %d\ncommit overrun: 0\nread events: 900\n", unread,
		overrun);
	while (pages--)
		assert_int_equal(write(pipe, page, getpagesize()), getpagesize());
	assert_int_equal(ring_sources_open(instance, 0, &sources, &diag), 0);

	struct live_source *source = sources.items[0];
	uint64_t answer = question(source);

	source->close(source);
	vec_free(&sources);
	unlinkat(top, "per_cpu/cpu0/stats", 0);
	unlinkat(top, "per_cpu/cpu0/trace_pipe_raw", 0);
	unlinkat(top, "per_cpu/cpu0", AT_REMOVEDIR);
	unlinkat(top, "per_cpu", AT_REMOVEDIR);
	rmdir(instance);
	close(stats);
	close(pipe);
	close(top);
	return answer;
}

static uint64_t ask_for_loss(struct live_source *source)
{
	return source->unreported_loss(source);
}

static uint64_t last_loss(int unread, int overrun, int pages)
{
	return ask(ask_for_loss, unread, overrun, pages);
}

static uint64_t ask_for_page(struct live_source *source)
{
	struct record_batch batch;
	DIAG(diag);

	return source->source.next(&source->source, &batch, &diag);
}

/* The one record is taken. The pipe still has a page, which stands for the race. */
static uint64_t ask_for_second_page(struct live_source *source)
{
	assert_int_equal(ask_for_page(source), SOURCE_BATCH);
	assert_int_equal(pwrite(stats, "entries: 0", strlen("entries: 0"), 0),
			 strlen("entries: 0"));
	return ask_for_page(source);
}

static void only_a_buffer_with_unread_records_is_read(UNUSED void **state)
{
	assert_int_equal(ask(ask_for_page, 0, 0, 1), SOURCE_IDLE);
	assert_int_equal(ask(ask_for_page, 1, 0, 1), SOURCE_BATCH);
	assert_int_equal(ask(ask_for_second_page, 1, 0, 2), SOURCE_IDLE);
}

static void overwritten_records_are_lost(UNUSED void **state)
{
	assert_int_equal(last_loss(0, 0, 0), 0);
	assert_int_equal(last_loss(0, 7, 0), 7);
}

static void records_that_an_empty_buffer_has_as_unread_are_lost(UNUSED void **state)
{
	assert_int_equal(last_loss(22, 7, 0), 29);
}

static void a_buffer_that_is_still_written_is_not_chased(UNUSED void **state)
{
	assert_int_equal(last_loss(1, 0, 3), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_a_buffer_with_unread_records_is_read),
		cmocka_unit_test(overwritten_records_are_lost),
		cmocka_unit_test(records_that_an_empty_buffer_has_as_unread_are_lost),
		cmocka_unit_test(a_buffer_that_is_still_written_is_not_chased),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
