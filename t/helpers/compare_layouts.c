/*
 * Runs every layout test, and prints a line for each member: "TEST MEMBER: FOUND / TRUE". The
 * second is from the kernel's types. Each is an offset, a size and a sign, or why there is none.
 */
#include <inttypes.h>

#include "backend-tracefs/system/layout_tests.h"
#include "backend-tracefs/system/live_system.h"

static void print_layout(struct system *system, enum kernel_member member)
{
	const struct member_layout *layout = system_member(system, member);

	if (layout)
		printf("%" PRId64 " %d %s", layout->offset, layout->size,
		       layout->is_signed ? "signed" : "unsigned");
	else
		fputs(system_member_absence(system, member), stdout);
}

int main(void)
{
	struct options with_types, without_types;

	options_init(&with_types);
	options_init(&without_types);
	without_types.without = WITHOUT_BTF;

	struct system *typed = live_system_create(&with_types);
	struct system *tested = live_system_create(&without_types);

	live_system_repeat_self_tests(tested);
	for (const struct layout_test *const *test = layout_tests; *test; test++) {
		for (const enum kernel_member *member = (*test)->members; *member; member++) {
			printf("%s %s: ", (*test)->name, member_names[*member].title);
			print_layout(tested, *member);
			fputs(" / ", stdout);
			print_layout(typed, *member);
			putchar('\n');
		}
	}
	system_free(tested);
	system_free(typed);
	return fflush(stdout) != 0;
}
