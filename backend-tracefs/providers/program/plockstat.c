/* plockstat.c - finds the probes on a process's mutexes and rwlocks. See lock_calls.h. */
#include "backend-tracefs/providers/program/lock_calls.h"
#include "dcore/base/text.h"

static const struct probe_argument arguments[] = { { .slot = 0, .type_name = "uintptr_t" },
						   { .slot = 1, .type_name = "int" },
						   { .slot = 2, .type_name = "int" } };

static const struct {
	const char *name;
	struct signature signature;
} rows[LOCK_KINDS][MOMENTS] = {
	{ { "mutex-acquire", { arguments, .count = 2 } },
	  { "mutex-release", { arguments, .count = 2 } },
	  { "mutex-block", { arguments, .count = 1 } },
	  { "mutex-blocked", { arguments, .count = 2 } },
	  { "mutex-error", { arguments, .count = 2 } } },
	{ { "rw-acquire", { arguments, .count = 2 } },
	  { "rw-release", { arguments, .count = 2 } },
	  { "rw-block", { arguments, .count = 2 } },
	  { "rw-blocked", { arguments, .count = 3 } },
	  { "rw-error", { arguments, .count = 3 } } },
};

struct lock_probe {
	struct program_probe base;
	enum lock_kind kind;
	enum lock_moment moment;
};

/* It is the shared library, or a program that is linked statically. */
static bool is_glibc(const struct module *module)
{
	struct object *object = module->object;
	GElf_Shdr header;

	if (text_starts_with(object->name, "libc.so.6") ||
	    text_starts_with(object->name, "libpthread"))
		return true;
	return module->is_main && !object_section(object, ".interp", &header) &&
	       object_symbol_named(object, "__libc_setup_tls");
}

static void match_module(struct program_provider *provider, const struct module *module,
			 const struct probe_description *description, probe_list *matches)
{
	for (enum lock_kind kind = 0; kind < LOCK_KINDS; kind++) {
		for (enum lock_moment moment = 0; moment < MOMENTS; moment++) {
			const char *name = rows[kind][moment].name;

			if (!probe_part_matches(description->name, name) ||
			    !has_lock_functions(module->object, kind))
				continue;

			struct lock_probe *probe =
				program_probe(provider, module, 0, "plockstat", "", name);

			*probe = (struct lock_probe){ probe->base, kind, moment };
			vec_push(matches, &probe->base.probe);
		}
	}
}

static int match_process(struct program_provider *provider,
			 const struct probe_description *description, int64_t pid,
			 probe_list *matches, struct diag *diag)
{
	const module_list *modules = modules_of(provider, pid, description->loc, diag);

	if (!modules)
		return -1;
	vec_each(module, modules) {
		size_t before = matches->count;

		if (module_matches(description->module, module) && is_glibc(module))
			match_module(provider, module, description, matches);
		if (matches->count > before && object_word_size(module->object) == 4)
			return diag_error(
				diag, description->loc, NULL,
				"plockstat does not know the locks of a 32-bit C library");
	}
	return 0;
}

/* These probes slow every lock, so a description with no provider must plainly mean them. */
static int match_targets(struct program_provider *provider,
			 const struct probe_description *description, probe_list *matches,
			 struct diag *diag)
{
	const struct provider_context *context = provider->context;

	if ((!text_starts_with(description->name, "mutex-") &&
	     !text_starts_with(description->name, "rw-")) ||
	    !probe_part_matches(description->function, "") ||
	    matches_kernel_probe(description, matches))
		return 0;
	for (size_t i = 0; i < context->target_count; i++)
		if (match_process(provider, description, context->targets[i].pid, matches, diag) <
		    0)
			return -1;
	return 0;
}

static int match(struct provider *base, const struct probe_description *description,
		 probe_list *matches, struct diag *diag)
{
	struct program_provider *provider = program_provider_of(base);
	int64_t pid = provider_pid(description->provider, "plockstat");

	if (names_any_provider(description))
		return match_targets(provider, description, matches, diag);
	if (!pid || !strcmp(description->provider, "plockstat"))
		return diag_error(
			diag, description->loc, "D_PROC_BADPID",
			"write plockstat123, plockstat$target with -c or -p, or plockstat*");
	if (!strcmp(description->provider, "plockstat*"))
		pid = EVERY_PROCESS;
	if (pid < 0 || !probe_part_matches(description->function, ""))
		return 0;
	if (!provider->context->system->options->zdefs &&
	    (!strcmp(description->name, "mutex-spin") || !strcmp(description->name, "mutex-spun")))
		return diag_error(
			diag, description->loc, "D_PDESC_ZERO",
			"there is no %s: glibc spins inside pthread_mutex_lock(), where no "
			"probe can tell; use mutex-block",
			description->name);

	return match_process(provider, description, pid, matches, diag);
}

static const struct lock_probe *lock_probe_of(const struct probe *probe)
{
	return CONTAINER_OF(probe, struct lock_probe, base.probe);
}

static const struct signature *signature(UNUSED struct provider *provider,
					 const struct probe *probe, UNUSED struct diag *diag)
{
	return &rows[lock_probe_of(probe)->kind][lock_probe_of(probe)->moment].signature;
}

static int plan_probes(UNUSED struct kernel_provider *provider, struct plan *plan,
		       const struct enabled_probe *const *probes, size_t count, struct diag *diag)
{
	struct table *sets = plan_table(plan, sizeof(struct lock_probes));
	struct lock_probes *set;

	for (size_t i = 0; i < count; i++) {
		const struct lock_probe *probe = lock_probe_of(probes[i]->probe);
		const struct module *module = &probe->base.module;
		const uint64_t key[] = { module->pid, module->object->fd, probe->kind };

		set = table_insert(sets, key, sizeof(key), NULL);
		if (!set->module)
			*set = (struct lock_probes){ module, probe->kind,
						     .loc = probe_loc(probes[i]) };
		set->at[probe->moment] = probes[i];
		if (probe_reads_memory(plan, probes[i]))
			return diag_error(
				diag, probe_loc(probes[i]), NULL,
				"a plockstat probe cannot read memory: use the pid provider on "
				"the pthread functions");
	}
	table_each(set, sets)
		lock_calls_plan(plan, set, diag);
	return diag_failed(diag) ? -1 : 0;
}

struct kernel_provider *plockstat_provider_create(struct provider_context *context)
{
	static const struct program_kind kind = {
		{ { .match = match, .signature = signature }, .plan = plan_probes },
		.probe_size = sizeof(struct lock_probe),
	};

	return program_provider_create(context, &kind);
}
