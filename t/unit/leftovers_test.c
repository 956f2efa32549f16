/* A plain folder stands in for tracefs: it has the same locks, and keeps what is written. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend-tracefs/tracefs/files.h"
#include "backend-tracefs/tracefs/journal.h"
#include "backend-tracefs/tracefs/lease.h"
#include "backend-tracefs/tracefs/leftovers.h"

/* No process has these ids. */
#define DEAD 2000000001
#define ALIVE 2000000002

struct folder {
	char path[sizeof(P_tmpdir "/leftovers-XXXXXX")];
	int fd;
	struct tracefs_instance *tracefs;
};

static int make_folder(void **state)
{
	struct folder *folder = *state = xmalloc(sizeof(*folder));

	*folder = (struct folder){ .path = P_tmpdir "/leftovers-XXXXXX" };
	assert_non_null(mkdtemp(folder->path));
	folder->fd = open(folder->path, O_PATH);
	close(openat(folder->fd, "tracing_on", O_CREAT, 0600));
	close(openat(folder->fd, "dynamic_events", O_CREAT, 0600));
	close(openat(folder->fd, "error_log", O_CREAT, 0600));
	folder->tracefs = tracefs_instance_alloc(folder->path, NULL);
	return mkdirat(folder->fd, "instances", 0700);
}

static int remove_entry(const char *path, UNUSED const struct stat *about, UNUSED int kind,
			UNUSED struct FTW *place)
{
	return remove(path);
}

static int remove_folder(void **state)
{
	autofree struct folder *folder = *state;

	close(folder->fd);
	tracing_close(&folder->tracefs);
	return nftw(folder->path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void only_the_exact_names_of_dead_runs_are_found(void **state)
{
	static const char *const instances[] = {
		"instances/dtracefs_2000000001_events",
		"instances/dtracefs_2000000002_events",
		"instances/dtracefs_2000000003",
		"instances/dtracefs_02000000003_x",
		"instances/dtracefs_-3_x",
		"instances/dtracefs_99999999999_x",
		"instances/mydtracefs_2000000003_x",
	};
	struct tracefs_instance *tracefs = ((struct folder *)*state)->tracefs;
	DIAG(diag);
	autoclose int others = leases_open(tracefs, &diag);
	autoclose int leases = leases_open(tracefs, &diag);
	run_list dead = { 0 };

	for (size_t i = 0; i < COUNT_OF(instances); i++)
		assert_int_equal(tracing_mkdir(tracefs, instances[i]), 0);
	tracing_write(tracefs, "dynamic_events", O_APPEND,
		      "p:other/dtracefs_2000000003_1 f\n"
		      "p:dtracefs_2000000003/tool f\n"
		      "p:other/tool /a:dtracefs_2000000003/dtracefs_2000000003_1:0x1\n"
		      "r64:dtracefs_2000000001/dtracefs_2000000001_1 f\n"
		      "s:synthetic/dtracefs_2000000004_1\tu64 a\n");
	assert_true(lease_take(others, ALIVE));
	leftovers_find(tracefs, leases, &dead);
	assert_int_equal(dead.count, 2);
	assert_int_equal(dead.items[0], DEAD);
	assert_int_equal(dead.items[1], 2000000004);
	assert_false(lease_take(others, DEAD));
	vec_free(&dead);
}

static void a_second_line_is_not_written(void **state)
{
	struct tracefs_instance *tracefs = ((struct folder *)*state)->tracefs;
	struct steps steps = { 0 };
	DIAG(diag);
	STRBUF(written);
	struct journal *journal = journal_open(tracefs, &diag);

	assert_non_null(journal);
	steps_add(&steps, PHASE_DEFINE,
		  (struct step){ STEP_APPEND, "dynamic_events", "a;", .undo = "-a;" });
	steps_add(&steps, PHASE_DEFINE,
		  (struct step){ STEP_APPEND, "dynamic_events", "b;", .undo = "-b;" });
	steps_add(&steps, PHASE_DEFINE,
		  (struct step){ STEP_APPEND, "dynamic_events", "c\nd", .undo = "-c" });
	assert_int_equal(journal_run(journal, &steps, PHASE_DEFINE, &diag), -1);
	assert_non_null(strstr(strbuf_text(&diag.text), "not one command"));
	assert_int_equal(journal_close(journal, &diag), 0);
	tracing_read(tracefs, "dynamic_events", &written, &diag);
	assert_string_equal(strbuf_text(&written), "a;b;-b;-a;");
	steps_free(&steps);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(only_the_exact_names_of_dead_runs_are_found,
						make_folder, remove_folder),
		cmocka_unit_test_setup_teardown(a_second_line_is_not_written, make_folder,
						remove_folder),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
