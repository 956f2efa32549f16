/* A folder of model-written files stands in for /proc and the cgroups. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "backend-tracefs/tracefs/memory_room.h"
#include "dcore/base/alloc.h"

#define MEMINFO "MemTotal:        9000 kB\nMemFree:          100 kB\nMemAvailable:    5000 kB\n"
#define UNIFIED "30 23 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"

static int make_root(void **state)
{
	return mkdtemp(*state = xstrdup(P_tmpdir "/room-XXXXXX")) ? 0 : -1;
}

static int remove_one(const char *path, UNUSED const struct stat *about, UNUSED int kind,
		      UNUSED struct FTW *place)
{
	return remove(path);
}

static int remove_root(void **state)
{
	autofree char *root = *state;

	return nftw(root, remove_one, 1, FTW_DEPTH);
}

static void put(void **state, const char *file, const char *text)
{
	autofree char *path = xasprintf("%s/%s", (char *)*state, file);

	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}

	FILE *out = fopen(path, "we");

	assert_non_null(out);
	fputs(text, out);
	fclose(out);
}

static void expect_room(void **state, int64_t bytes, bool is_cgroups)
{
	struct memory_room room = memory_room_find(*state);

	assert_int_equal(room.bytes, bytes);
	assert_int_equal(room.is_cgroups, is_cgroups);
}

static void the_machine_has_what_is_available(void **state)
{
	expect_room(state, 0, false);
	put(state, "proc/meminfo", MEMINFO);
	expect_room(state, 5120000, false);
}

static void the_tightest_cgroup_above_decides(void **state)
{
	put(state, "proc/meminfo", MEMINFO);
	put(state, "proc/self/cgroup", "0::/outer/inner\n");
	put(state, "proc/self/mountinfo", "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n" UNIFIED);
	put(state, "cg/outer/inner/memory.max", "max\n");
	put(state, "cg/outer/inner/memory.current", "100\n");
	expect_room(state, 5120000, false);
	put(state, "cg/outer/memory.max", "9000\n");
	put(state, "cg/outer/memory.current", "7000\n");
	put(state, "cg/outer/memory.stat", "file 900\ninactive_file 300\nactive_file 40\n");
	expect_room(state, 2340, true);
	put(state, "cg/outer/inner/memory.high", "1100\n");
	expect_room(state, 1000, true);
	put(state, "cg/outer/inner/memory.current", "1200\n");
	expect_room(state, 1, true);
}

static void a_container_sees_its_cgroup_as_the_top(void **state)
{
	put(state, "proc/self/cgroup", "0::/\n");
	put(state, "proc/self/mountinfo", UNIFIED);
	put(state, "cg/memory.max", "9000\n");
	put(state, "cg/memory.current", "1000\n");
	expect_room(state, 8000, true);
}

static void version_1_has_a_hierarchy_for_memory(void **state)
{
	put(state, "proc/meminfo", MEMINFO);
	put(state, "proc/self/cgroup", "5:cpu:/other\n4:blkio,memory:/docker/abc/job\n0::/\n");
	put(state, "proc/self/mountinfo",
	    "31 30 0:27 / /cpu rw - cgroup cgroup rw,cpu\n"
	    "32 30 0:28 /docker/abc /mem rw - cgroup cgroup rw,blkio,memory\n");
	put(state, "mem/memory.limit_in_bytes", "9223372036854771712\n");
	put(state, "mem/memory.usage_in_bytes", "4000\n");
	expect_room(state, 5120000, false);
	put(state, "mem/job/memory.limit_in_bytes", "9000\n");
	put(state, "mem/job/memory.usage_in_bytes", "4000\n");
	put(state, "mem/job/memory.stat", "inactive_file 1\ntotal_inactive_file 500\n");
	expect_room(state, 5500, true);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_root, remove_root)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_machine_has_what_is_available),
		TEST(the_tightest_cgroup_above_decides),
		TEST(a_container_sees_its_cgroup_as_the_top),
		TEST(version_1_has_a_hierarchy_for_memory),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
