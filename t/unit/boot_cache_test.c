/* A self-test's verdict is believed only from this boot, and from a file that is ours alone. */
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#include "backend-tracefs/system/boot_cache.h"
#include "dcore/base/alloc.h"

struct place {
	char *folder, *file, *other;
};

static enum verdict verdict_in(const struct place *place, enum verdict added)
{
	struct boot_cache cache = { 0 };

	boot_cache_open(&cache, (const char *const[]){ place->folder, NULL });
	boot_cache_add(&cache, "test", added);

	enum verdict verdict = boot_cache_find(&cache, "test");

	boot_cache_close(&cache);
	return verdict;
}

/* With a verdict that is believed. */
static int set_up(void **state)
{
	struct place *place = *state = xmalloc(sizeof(*place));

	place->folder = xstrdup(P_tmpdir "/boot-cache-XXXXXX");
	assert_non_null(mkdtemp(place->folder));
	place->file = xasprintf("%s/dtracefs-%u", place->folder, geteuid());
	place->other = xasprintf("%s/other", place->folder);
	verdict_in(place, VERDICT_PASS);
	assert_int_equal(verdict_in(place, NO_VERDICT), VERDICT_PASS);
	return 0;
}

static int tear_down(void **state)
{
	autofree struct place *place = *state;

	unlink(place->file);
	unlink(place->other);
	rmdir(place->folder);
	free(place->file);
	free(place->other);
	free(place->folder);
	return 0;
}

static void the_latest_verdict_counts(void **state)
{
	verdict_in(*state, VERDICT_FAIL);
	assert_int_equal(verdict_in(*state, NO_VERDICT), VERDICT_FAIL);
}

static void an_earlier_boot_is_forgotten(void **state)
{
	autoclose int fd = open(((struct place *)*state)->file, O_WRONLY | O_CLOEXEC);

	assert_int_equal(write(fd, "x", 1), 1);
	assert_int_equal(verdict_in(*state, NO_VERDICT), NO_VERDICT);
}

static void a_file_that_others_can_write_is_ignored(void **state)
{
	assert_int_equal(chmod(((struct place *)*state)->file, 0620), 0);
	assert_int_equal(verdict_in(*state, NO_VERDICT), NO_VERDICT);
}

static void a_link_is_ignored(void **state)
{
	const struct place *place = *state;

	assert_int_equal(link(place->file, place->other), 0);
	assert_int_equal(verdict_in(place, NO_VERDICT), NO_VERDICT);
	assert_int_equal(unlink(place->file), 0);
	assert_int_equal(symlink(place->other, place->file), 0);
	assert_int_equal(verdict_in(place, NO_VERDICT), NO_VERDICT);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_latest_verdict_counts),
		TEST(an_earlier_boot_is_forgotten),
		TEST(a_file_that_others_can_write_is_ignored),
		TEST(a_link_is_ignored),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
