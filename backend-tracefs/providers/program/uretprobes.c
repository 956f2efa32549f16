#include "backend-tracefs/providers/program/uretprobes.h"

#include <fnmatch.h>

#include "backend-tracefs/capture/memory.h"
#include "backend-tracefs/capture/slot_account.h"
#include "backend-tracefs/user/frame_rules.h"

#define PREAMBLE "with no x86 decoder, this static build traces returns by uretprobes"

/* The kernel follows no more calls in a thread, and keeps no count of those that it skips. */
enum {
	DEEPEST_NESTING = 64
};

/* A copy of the kernel's list of the calls that one thread is in. */
struct nesting {
	unsigned depth;
	uint64_t stack_pointers[DEEPEST_NESTING];
};

struct nesting_site {
	struct table *nestings;
	const struct capture *stack_pointer, *return_address;
};

/* These keep their return address, look their caller up by it, or are not reached by a call. */
static const char *const fragile_functions[] = {
	"*setjmp*",  "*etcontext", "*swapcontext", "*start_context", "dlopen",	   "dlmopen",
	"dlsym",     "dlvsym",	   "__dl*",	   "___dl*",	     "_dl_*",	   "*backtrace",
	"_Unwind_*", "__restore*", "*mcount",	   "__fentry__",     "*sigreturn",
};

/* The language, if its runtime walks the stack. */
static const char *unwinding_language(struct object *object)
{
	GElf_Shdr header;

	if (object_section(object, ".go.buildinfo", &header))
		return "Go";
	if (object_symbol_named(object, "__gxx_personality_v0"))
		return "C++";
	return object_symbol_named(object, "rust_eh_personality") ? "Rust" : NULL;
}

int uretprobes_admit(struct provider_context *context, const module_list *modules, struct loc loc,
		     struct diag *diag)
{
	vec_each(module, modules) {
		const char *language = unwinding_language(module->object);

		if (language)
			return diag_error(diag, loc, NULL,
					  PREAMBLE ", which a %s program does not survive: use "
						   "entry probes, or the ordinary build",
					  language);
	}
	if (!context->only_lists)
		provider_warn_once(context, PREAMBLE ", which can crash a program that unwinds or "
						     "switches its stack inside a probed call");
	return 0;
}

const char *uretprobe_hazard(struct object *object, uint64_t address, const char *name)
{
	bool is_fragile = address == object->header.e_entry ||
			  frame_rules_height(object, address) == FRAME_BUILT;

	for (size_t i = 0; i < COUNT_OF(fragile_functions); i++)
		is_fragile |= !fnmatch(fragile_functions[i], name, 0);
	return is_fragile ? "a uretprobe would break it" : NULL;
}

/* Takes off the calls whose return address lay below an address. */
static struct nesting *unwind_to(struct table *nestings, int32_t tid, uint64_t address)
{
	struct nesting *nesting = table_insert(nestings, &tid, sizeof(tid), NULL);

	while (nesting->depth && nesting->stack_pointers[nesting->depth - 1] < address)
		nesting->depth--;
	return nesting;
}

/*
 * Only now does the kernel forget the calls that longjmp() has left. One at the very same place has
 * instead made a tail call, if the return address is still the kernel's, which begins a page.
 */
static void on_call(void *context, const struct hit *hit)
{
	const struct nesting_site *site = context;
	struct table *nestings = site->nestings;
	struct nesting *nesting = table_find(nestings, &hit->tid, sizeof(hit->tid));
	uint64_t stack_pointer = hit_value(hit, site->stack_pointer);
	bool is_tail_call = hit_value(hit, site->return_address) % SMALLEST_PAGE == 0;

	if (nesting && nesting->depth == DEEPEST_NESTING) {
		run_count_drops(hit->run, "calls were nested too deeply for uretprobes", 1);
		return;
	}
	nesting = unwind_to(nestings, hit->tid, stack_pointer + !is_tail_call);
	nesting->stack_pointers[nesting->depth++] = stack_pointer;
}

static void on_return(void *context, const struct hit *hit)
{
	const struct nesting_site *site = context;
	struct table *nestings = site->nestings;
	struct nesting *nesting =
		unwind_to(nestings, hit->tid, hit_value(hit, site->stack_pointer));

	if (!nesting->depth)
		table_remove(nestings, nesting);
}

static void follow_nesting(struct program_provider *provider, struct tap *tap)
{
	struct plan *plan = tap->plan;
	struct nesting_site *site = arena_new(&plan->arena, struct nesting_site);
	bool is_return = tap->program->is_return;

	if (!provider->uretprobe_nestings)
		provider->uretprobe_nestings = plan_table(plan, sizeof(struct nesting));
	*site = (struct nesting_site){ provider->uretprobe_nestings, tap_fetch(tap, REGISTER("sp")),
				       is_return ? NULL : tap_fetch(tap, LOAD(REGISTER("sp"), 0)) };
	tap_listen(tap, (struct listener){ is_return ? on_return : on_call, .context = site });
}

static int check_program(struct plan *plan, const struct enabled_probe *probe, struct diag *diag)
{
	if (probe_takes_slots(plan, probe, 1 << 0))
		return diag_error(diag, probe_loc(probe), NULL,
				  PREAMBLE ", so arg0, the offset of the return, is not known: "
					   "use the ordinary build");
	if (program_provider_of(probe->probe->owner)
		    ->uretprobe_nestings) /* the rest has been checked for an earlier one */
		return 0;
	vec_each(other, &plan->program->probes) {
		vec_each(enabling, &(*other)->enablings) {
			struct loc use = plan_needs(plan, enabling->clause)->ustack;

			if (is_needed(use))
				return diag_error(diag, use, NULL,
						  PREAMBLE
						  ", which hide the frames of user stacks: "
						  "use the ordinary build");
		}
	}
	return 0;
}

struct tap *uretprobe_plan(struct plan *plan, const struct enabled_probe *probe, uint64_t address,
			   struct diag *diag)
{
	const struct module *module = &program_probe_of(probe->probe)->module;
	struct program_provider *provider = program_provider_of(probe->probe->owner);
	struct loc loc = probe_loc(probe);
	struct tap *calls = check_program(plan, probe, diag) == 0
				    ? plan_program_tap(plan, module, address, 0, loc, diag)
				    : NULL;
	struct tap *returns = calls ? plan_return_tap(calls, loc, diag) : NULL;

	/* A function can be bound more than once. */
	if (returns && !returns->listeners.count) {
		follow_nesting(provider, calls);
		follow_nesting(provider, returns);
	}
	return returns;
}
