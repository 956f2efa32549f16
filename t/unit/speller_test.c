/* The text of a fetch on each saved kernel, and what stands in its way. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "backend-tracefs/kernel/speller.h"
#include "t/unit/described_system.h"

#define LAYOUT                                      \
	"member sk_buff.sk 24 8 unsigned\n"         \
	"member sock.sk_type 534 2 unsigned\n"      \
	"member task_struct.comm 3000 0 unsigned\n" \
	"member task_struct.tgid 2500 4 signed\n"

/* `expected` is the text, or else the obstacle. */
static void assert_spelling(const char *kernel, const char *amendments, struct site site,
			    const struct fetch *fetch, const char *expected)
{
	struct options options;

	options_init(&options);

	struct system *system = described_system_create(kernel, amendments, &options);
	struct speller speller = { system, &system->arena, .site = site };
	const char *text = speller_spell(&speller, speller_resolve(&speller, fetch));

	assert_string_equal(speller.obstacle ?: text, expected);
	system_free(system);
}

static void assert_at_function(const char *amendments, const struct fetch *fetch,
			       const char *expected)
{
	assert_spelling("6.12", amendments, FUNCTION(vfs_read), fetch, expected);
}

static void members_take_the_kernels_offsets_and_types(UNUSED void **state)
{
	assert_at_function(LAYOUT, MEMBER(MEMBER(ARG(1), sk_buff, sk), sock, sk_type),
			   "+534(+24($arg1)):u16");
	assert_at_function(LAYOUT, MEMBER(RESULT, task_struct, tgid), "+2500($retval):s32");
	assert_at_function(LAYOUT, AS(MEMBER(ARG(2), task_struct, comm), STRING),
			   "+3000($arg2):string");
	assert_at_function(LAYOUT, MEMBER(ARG(2), task_struct, comm),
			   "task_struct.comm is not a number or a pointer in this kernel");
	assert_at_function("member sk_buff.sk -", MEMBER(ARG(1), sk_buff, sk),
			   "this kernel's struct sk_buff has no sk");
}

static void a_word_is_as_wide_as_the_kernels(UNUSED void **state)
{
	assert_at_function(NULL, LOAD(ARG(1), -8), "-8($arg1):u64");
	assert_at_function("machine armv7l 4 2", LOAD(ARG(1), -8), "-8(%r0):u32");
}

static void an_argument_that_has_moved_is_followed(UNUSED void **state)
{
	assert_spelling("5.10", NULL, FUNCTION(notify_change), ARG(2), "$arg1:u64");
	assert_spelling("6.12", NULL, FUNCTION(notify_change), ARG(2), "$arg2:u64");
}

static void each_load_from_a_process_says_so(UNUSED void **state)
{
	assert_at_function(NULL, AS(USER_LOAD(USER_LOAD(ARG(2), 8), 4), U32),
			   "+u4(+u8($arg2)):u32");
	assert_at_function(NULL, AS(USER_LOAD(ARG(2), 0), STRING), "+0($arg2):ustring");
	assert_spelling("6.12", NULL, (struct site){ .kind = SITE_PROGRAM },
			USER_LOAD(REGISTER("di"), 8), "+8(%di):u64");
}

static void syntax_that_the_kernel_lacks_is_an_obstacle(UNUSED void **state)
{
	assert_at_function("feature fetch-constants no constants", CONSTANT(1), "no constants");
	assert_at_function("feature fetch-arrays no arrays", AS(LOAD(ARG(1), 0), BITS(8, 4)),
			   "no arrays");
	assert_at_function("feature fetch-user no u\nfeature user-loads nor without",
			   USER_LOAD(ARG(1), 0), "nor without");
	assert_at_function("feature fetch-user no u", USER_LOAD(ARG(1), 0), "+0($arg1):u64");
	assert_at_function("feature fetch-constants no constants", LOAD(CONSTANT(0x1000), 8),
			   "@0x1008:u64");
	assert_at_function("feature fetch-arguments no $arg", ARG(4), "%cx:u64");
	assert_at_function("feature fetch-arguments no $arg", ARG(7), "+8(%sp):u64");
}

static void a_chain_has_the_kernels_limit(UNUSED void **state)
{
	struct fetch chain[12] = { { FETCH_PARAMETER, .number = 1 } };

	for (size_t i = 1; i < COUNT_OF(chain); i++)
		chain[i] = (struct fetch){ FETCH_LOAD, .from = &chain[i - 1], .number = 16 };
	assert_at_function(NULL, &chain[10],
			   "+16(+16(+16(+16(+16(+16(+16(+16(+16(+16($arg1)))))))))):u64");
	assert_at_function(NULL, &chain[11],
			   "the chain of pointers is too long for the kernel to follow");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(members_take_the_kernels_offsets_and_types),
		cmocka_unit_test(a_word_is_as_wide_as_the_kernels),
		cmocka_unit_test(an_argument_that_has_moved_is_followed),
		cmocka_unit_test(each_load_from_a_process_says_so),
		cmocka_unit_test(syntax_that_the_kernel_lacks_is_an_obstacle),
		cmocka_unit_test(a_chain_has_the_kernels_limit),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
