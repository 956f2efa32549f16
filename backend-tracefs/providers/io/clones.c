#include "backend-tracefs/providers/io/clones.h"

static const struct {
	enum kernel_function function;
	const char *module; /* dm-clone has a clone_endio() of its own */
} endings[] = { { FN_clone_endio, "dm_mod" }, { FN_crypt_endio, "dm_crypt" } };

struct clones {
	uint64_t addresses[COUNT_OF(endings)]; /* 0 if the module is not loaded */
	const struct capture *ending;
	struct table *submitters; /* the threads whose last bio is a clone */
	struct gap_mark last_look;
};

static void on_submit(void *context, const struct hit *hit)
{
	struct clones *clones = context;
	uint64_t ending = hit_value(hit, clones->ending);

	clones_claim(clones, hit);
	for (size_t i = 0; ending && i < COUNT_OF(endings); i++)
		if (ending == clones->addresses[i])
			table_insert(clones->submitters, &hit->tid, sizeof(hit->tid), NULL);
}

bool clones_claim(struct clones *clones, const struct hit *hit)
{
	if (!clones)
		return false;
	if (run_has_gap_since(hit->run, &clones->last_look, hit->timestamp))
		table_free(clones->submitters);

	bool *found = table_find(clones->submitters, &hit->tid, sizeof(hit->tid));

	if (found)
		table_remove(clones->submitters, found);
	return found;
}

static uint64_t address_of(struct system *system, enum kernel_function function, const char *module)
{
	struct kernel_symbols *symbols = system_symbols(system);
	const char *name = function_names[function].title;
	const struct kernel_symbol *symbol =
		kernel_symbols_find(symbols, module, name)
			?: kernel_symbols_find(symbols, "vmlinux", name);

	return symbol ? symbol->address : 0;
}

struct clones *clones_plan(struct plan *plan)
{
	struct system *system = plan->system;
	struct clones *clones = arena_new(&plan->arena, struct clones);
	DIAG(ignored);

	if (!system_has(system, FEATURE_KPROBE) ||
	    address_of(system, FN_dm_submit_bio_remap, "dm_mod"))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		clones->addresses[i] = address_of(system, endings[i].function, endings[i].module);
	if (!clones->addresses[0] || !system_member(system, MEMBER_bio_bi_end_io))
		return NULL;

	struct tap *tap = plan_named_tap(plan, FUNCTION(submit_bio_noacct), &ignored);

	if (!tap)
		return NULL;
	clones->ending = tap_fetch(tap, MEMBER(ARG(1), bio, bi_end_io));
	clones->submitters = plan_table(plan, sizeof(bool));
	tap_listen(tap, (struct listener){ on_submit, clones, .sees_tracer = true });
	return clones;
}
