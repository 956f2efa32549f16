#include "backend-tracefs/system/layout_tests.h"

#include <inttypes.h>

const struct layout_test *const layout_tests[] = {
	&credentials_test, &arguments_test,  &threads_test, &mappings_test, &paths_test,
	&descriptors_test, &transfers_test,  &sockets_test, &ipv6_test,	    &packets_test,
	&disk_read_test,   &disk_flush_test, NULL,
};

static const struct layout_test *test_for(enum kernel_member wanted)
{
	for (const struct layout_test *const *test = layout_tests; *test; test++)
		for (const enum kernel_member *member = (*test)->members; *member; member++)
			if (*member == wanted)
				return *test;
	return NULL;
}

static char *key_of(enum kernel_member member)
{
	return xasprintf("layout %s", member_names[member].title);
}

/* "OFFSET SIZE IS_SIGNED" */
static bool recall(const struct boot_cache *cache, enum kernel_member member,
		   struct member_layout *layout)
{
	autofree char *key = key_of(member);
	const char *text = boot_cache_find_value(cache, key);
	int64_t numbers[3];
	char *end;

	for (size_t i = 0; i < COUNT_OF(numbers); i++, text = end)
		if (!text || *text == '\n' || (numbers[i] = strtoll(text, &end, 10)) < 0 ||
		    end == text)
			return false;
	*layout = (struct member_layout){ true, true, .offset = numbers[0], .size = numbers[1],
					  .is_signed = numbers[2] };
	return true;
}

static void remember(struct boot_cache *cache, enum kernel_member member,
		     const struct member_layout *layout)
{
	autofree char *key = key_of(member);
	autofree char *value =
		xasprintf("%" PRId64 " %d %d", layout->offset, layout->size, layout->is_signed);

	boot_cache_add_value(cache, key, value);
}

static struct member_layout not_found(struct system *system, const struct layout_test *test,
				      enum kernel_member member, const char *obstacle)
{
	const char *reason =
		obstacle ? arena_printf(&system->arena, "the layout test '%s' could not be run: %s",
					test->name, obstacle)
			 : arena_printf(&system->arena,
					"the layout test '%s' found no certain place for %s",
					test->name, member_names[member].title);

	return (struct member_layout){ true, .failure = reason };
}

void layout_tests_find(struct system *system, struct tracefs_instance *tracefs,
		       struct boot_cache *cache, bool repeats, enum kernel_member wanted)
{
	const struct layout_test *test = test_for(wanted);
	struct member_layout *known = system->kernel.members, found[MEMBER_COUNT] = { 0 };

	if (!test || (!repeats && recall(cache, wanted, &known[wanted])))
		return;

	const char *obstacle = layout_trial_hold(system, tracefs, test, found);

	for (const enum kernel_member *member = test->members; *member; member++) {
		if (found[*member].exists)
			remember(cache, *member, &found[*member]);
		if (!known[*member].exists)
			known[*member] = found[*member].exists
						 ? found[*member]
						 : not_found(system, test, *member, obstacle);
	}
}
