#include "backend-tracefs/record/saved_calls.h"

#include "backend-tracefs/providers/syscall/details.h"

enum {
	MOST_CALLS = 8 /* behind one probe */
};

/* One saved probe, as a way in which a probe of the script's view fires. */
struct viewed_call {
	size_t number;
	const char *order;    /* as in classic_call; NULL if nothing moves */
	enum clone_kind only; /* unknown for all */
	bool takes_how;
	struct saved_probe offered; /* what it has, with the arguments in their new places */
};

struct viewed_probe {
	struct saved_probe saved;
	struct viewed_call calls[MOST_CALLS];
	size_t count;
	const char *lack; /* the first call that the recording does not have by itself, or NULL */
};

struct destination {
	const struct viewed_call *call; /* NULL if there is none */
	const struct enabled_probe *probe;
	bool reads_how;
};

struct saved_calls {
	struct backend *backend;
	struct setup *setup;
	struct view_evidence evidence;
	/* Each is NULL for Linux's view. */
	const struct view_evidence *recorded, *wanted;
	bool knows_view;
	struct table saved;  /* of const struct saved_probe *, by "function:name" */
	struct table viewed; /* of struct viewed_probe, by the same */
	/* By the number of a saved probe. The second is for a clone that makes a thread. */
	struct destination (*destinations)[2];
};

static bool is_call(const struct probe *probe)
{
	return !strcmp(probe->provider, "syscall");
}

static bool is_entry(const struct probe *probe)
{
	return !strcmp(probe->name, "entry");
}

/* An older recording does not say which view it took, but its script mostly does. */
static bool was_classic(const struct saved_calls *calls)
{
	const struct setup *setup = calls->setup;

	if (setup->call_view != SYSCALL_VIEW_AUTO)
		return setup->call_view == SYSCALL_VIEW_CLASSIC;
	return strstr(setup->script, "syscallnames=classic") ||
	       (view_evidence_is_classic(&calls->evidence) &&
		!strstr(setup->script, "syscallnames=linux"));
}

struct saved_calls *saved_calls_create(struct backend *backend, struct setup *setup)
{
	struct saved_calls *calls = xmalloc(sizeof(*calls));

	*calls = (struct saved_calls){ backend, setup,
				       .knows_view = setup->call_view != SYSCALL_VIEW_AUTO,
				       .saved = TABLE_OF(const struct saved_probe *),
				       .viewed = TABLE_OF(struct viewed_probe) };
	vec_each(description, &setup->descriptions)
		if (probe_part_matches(description->parts.provider, "syscall"))
			view_evidence_add(&calls->evidence, description->parts.function);
	calls->recorded = was_classic(calls) ? &calls->evidence : NULL;
	vec_each(saved, &setup->probes) {
		autofree char *key = xasprintf("%s:%s", saved->probe.function, saved->probe.name);

		if (is_call(&saved->probe))
			*(const struct saved_probe **)table_insert(&calls->saved, key, strlen(key),
								   NULL) = saved;
	}
	return calls;
}

void saved_calls_free(struct saved_calls *calls)
{
	if (!calls)
		return;
	table_free(&calls->saved);
	table_free(&calls->viewed);
	free(calls->destinations);
	free(calls);
}

static const struct saved_probe *find_saved(const struct saved_calls *calls, const char *function,
					    const char *name)
{
	autofree char *key = xasprintf("%s:%s", function, name);
	const struct saved_probe **saved = table_find(&calls->saved, key, strlen(key));

	return saved ? *saved : NULL;
}

static const struct classic_call *renaming(const struct view_evidence *view, const char *linux_name)
{
	return view ? classic_call_for(view, linux_name) : NULL;
}

/* Whether the recorded machine may have had the call, which is not among the saved probes. */
static bool may_exist(const struct saved_calls *calls, const struct probe *probe, const char *call)
{
	const struct arch *arch = system_arch(calls->backend->system);

	vec_each(description, &calls->setup->descriptions)
		if (probe_part_matches(description->parts.provider, probe->provider) &&
		    probe_part_matches(description->parts.module, probe->module) &&
		    probe_part_matches(description->parts.function, call) &&
		    probe_part_matches(description->parts.name, probe->name))
			return false;
	return !arch || arch_syscall_number(arch->abi, call) >= 0 ||
	       (arch->compat_abi && arch_syscall_number(arch->compat_abi, call) >= 0);
}

static uint64_t move_bits(uint64_t slots, const char *order, uint64_t rest)
{
	for (size_t slot = 0; order[slot]; slot++)
		rest = (rest & ~(UINT64_C(1) << slot)) | (slots >> (order[slot] - '0') & 1) << slot;
	return rest;
}

/* A read's base names at most one argument. */
static void move_reads(struct arena *arena, struct saved_probe *probe, const char *order)
{
	struct saved_read *reads =
		arena_copy(arena, probe->reads.items, probe->reads.count * sizeof(*reads));

	probe->reads.items = reads;
	for (struct saved_read *read = reads; read < reads + probe->reads.count; read++) {
		char *base = arena_strdup(arena, read->base), *argument = strstr(base, "arg");
		const char *place = argument && argument[3] ? strchr(order, argument[3]) : NULL;

		if (argument && argument[3])
			argument[3] = place ? '0' + (place - order) : '?';
		read->base = base;
	}
}

static const struct signature *move_signature(struct arena *arena, const struct signature *old,
					      const char *order)
{
	struct signature *signature = arena_copy(arena, old, sizeof(*old));
	struct probe_argument *arguments =
		arena_array(arena, struct probe_argument, SYSCALL_ARGUMENTS);

	signature->arguments = arguments;
	signature->count = 0;
	for (size_t slot = 0; order[slot] && (size_t)(order[slot] - '0') < old->count; slot++) {
		arguments[signature->count] = old->arguments[order[slot] - '0'];
		arguments[signature->count++].slot = slot;
	}
	return signature;
}

static void move_arguments(struct arena *arena, struct viewed_call *call, const char *order)
{
	struct saved_probe *offered = &call->offered;

	move_reads(arena, offered, order);
	if (!is_entry(&offered->probe))
		return;
	call->order = order;
	call->takes_how = !strcmp(offered->probe.function, "openat2");
	offered->slots = move_bits(offered->slots, order, UINT64_MAX);
	offered->pointer_slots = move_bits(offered->pointer_slots, order, 0);
	if (offered->signature)
		offered->signature = move_signature(arena, offered->signature, order);
}

static void add_call(struct saved_calls *calls, struct viewed_probe *viewed, const char *name,
		     const char *order, enum clone_kind only)
{
	const struct saved_probe *saved = find_saved(calls, name, viewed->saved.probe.name);

	if (!saved || saved->was_off || (only && !calls->knows_view)) {
		if (saved || may_exist(calls, &viewed->saved.probe, name))
			viewed->lack = viewed->lack ?: name;
		return;
	}

	struct viewed_call *call = &viewed->calls[viewed->count++];

	*call = (struct viewed_call){ saved - calls->setup->probes.items, .only = only,
				      .offered = *saved };
	if (order)
		move_arguments(&calls->setup->arena, call, order);
}

static void find_calls(struct saved_calls *calls, struct viewed_probe *viewed)
{
	const char *function = viewed->saved.probe.function;
	const struct classic_call *own = renaming(calls->wanted, function);

	if (!own || own->only_if_forking)
		add_call(calls, viewed, function, NULL, own ? MAKES_THREAD : CLONE_KIND_UNKNOWN);
	for (const struct classic_call *call = classic_calls; call->name; call++) {
		bool was_renamed = renaming(calls->recorded, call->linux_name);
		bool is_renamed = renaming(calls->wanted, call->linux_name);
		bool is_behind = !strcmp(call->name, function);

		if (was_renamed && !is_renamed &&
		    (is_behind || !strcmp(call->linux_name, function)))
			viewed->lack = call->linux_name;
		else if (is_renamed && !was_renamed && is_behind)
			add_call(calls, viewed, call->linux_name, call->order,
				 call->only_if_forking ? MAKES_PROCESS : CLONE_KIND_UNKNOWN);
	}
}

static bool views_differ(const struct saved_calls *calls, const char *function)
{
	for (const struct classic_call *call = classic_calls; call->name; call++)
		if ((!strcmp(call->name, function) || !strcmp(call->linux_name, function)) &&
		    renaming(calls->recorded, call->linux_name) !=
			    renaming(calls->wanted, call->linux_name))
			return true;
	return false;
}

/* The probe that is like `model` but for its function. */
static const struct viewed_probe *view_probe(struct saved_calls *calls, const struct probe *model,
					     const char *function)
{
	autofree char *key = xasprintf("%s:%s", function, model->name);
	bool is_new;
	struct viewed_probe *viewed = table_insert(&calls->viewed, key, strlen(key), &is_new);

	if (!is_new)
		return viewed;
	viewed->saved.probe = *model;
	viewed->saved.probe.function = function;
	find_calls(calls, viewed);
	if (viewed->count)
		viewed->saved.probe.id = viewed->calls[0].offered.probe.id;
	for (size_t i = 0; i < viewed->count && !viewed->saved.signature; i++)
		viewed->saved.signature = viewed->calls[i].offered.signature;
	return viewed;
}

static int refuse(const struct saved_calls *calls, const struct viewed_probe *viewed,
		  struct loc loc, struct diag *diag)
{
	const struct probe *probe = &viewed->saved.probe;

	if (renaming(calls->recorded, viewed->lack)) {
		diag_error(
			diag, loc, "D_PDESC_ZERO",
			"the recording has the classic view of system calls, which does not keep "
			"%s apart from %s",
			viewed->lack, renaming(calls->recorded, viewed->lack)->name);
		diag_note(diag, NO_LOC,
			  "add -x syscallnames=classic; or run this script with --record");
		return -1;
	}
	diag_error(diag, loc, "D_PDESC_ZERO",
		   "syscall::%s:%s stands for %s too, and the recording lacks %s", probe->function,
		   is_entry(probe) ? "entry" : "return", viewed->lack,
		   find_saved(calls, viewed->lack, probe->name) ? "what it needs of that call"
								: "that call");
	diag_note(diag, NO_LOC,
		  "-x syscallnames=linux keeps the calls apart; or run this script with --record");
	return -1;
}

static int add_match(struct saved_calls *calls, const struct probe *model, const char *function,
		     struct loc loc, probe_list *found, struct diag *diag)
{
	const struct saved_probe *saved = find_saved(calls, function, model->name);

	if (views_differ(calls, function) && !(saved && saved->was_off)) {
		const struct viewed_probe *viewed = view_probe(calls, model, function);

		if (viewed->lack && !calls->backend->context.only_lists)
			return refuse(calls, viewed, loc, diag);
		if (!viewed->lack)
			saved = viewed->count ? &viewed->saved : NULL;
	}
	vec_each(known, found)
		if (saved && *known == &saved->probe)
			return 0;
	if (saved)
		vec_push(found, &saved->probe);
	return 0;
}

/* The name under which a description reaches a saved probe, other than its own; or NULL. */
static const char *other_name(const struct saved_calls *calls,
			      const struct probe_description *parts, const struct probe *probe)
{
	const char *spelled = calls->wanted ? classic_spelling(parts->function) : parts->function;
	const struct classic_call *call = renaming(calls->wanted, probe->function);

	if (!probe_part_matches(parts->provider, probe->provider) ||
	    !probe_part_matches(parts->module, probe->module) ||
	    !probe_part_matches(parts->name, probe->name))
		return NULL;
	if (call && probe_part_matches(spelled, call->name))
		return call->name;
	return strcmp(parts->function, probe->function) != 0 &&
			       !strcmp(syscall_alias(calls->backend->system, spelled),
				       probe->function)
		       ? probe->function
		       : NULL;
}

static bool is_saved_call(const struct saved_calls *calls, const struct probe *probe)
{
	return is_call(probe) && probe->owner == calls->backend->saved_provider;
}

int saved_calls_match(struct saved_calls *calls, const struct probe_description *parts,
		      bool is_same_script, probe_list *matches, size_t first, struct diag *diag)
{
	probe_list found = { 0 };
	int result = 0;

	if (!calls->saved.count || (is_same_script && !calls->knows_view))
		return 0;
	calls->wanted = syscall_classic_view(calls->backend->context.syscalls);
	for (size_t i = first; i < matches->count && !result; i++) {
		const struct probe *probe = matches->items[i];

		if (is_saved_call(calls, probe))
			result = add_match(calls, probe, probe->function, parts->loc, &found, diag);
		else
			vec_push(&found, probe);
	}
	vec_each(saved, &calls->setup->probes) {
		const char *function = is_call(&saved->probe) && !saved->was_off
					       ? other_name(calls, parts, &saved->probe)
					       : NULL;

		if (function && !result)
			result =
				add_match(calls, &saved->probe, function, parts->loc, &found, diag);
	}
	matches->count = first;
	vec_each(probe, &found)
		vec_push(matches, *probe);
	vec_free(&found);
	return result;
}

/* NULL for a probe that is as it was saved. */
static const struct viewed_probe *as_viewed(const struct saved_calls *calls,
					    const struct saved_probe *probe)
{
	const struct viewed_probe *viewed;

	table_each(viewed, &calls->viewed)
		if (&viewed->saved == probe)
			return viewed;
	return NULL;
}

const struct saved_probe *saved_calls_next(const struct saved_calls *calls,
					   const struct saved_probe *probe, size_t *position)
{
	const struct viewed_probe *viewed = as_viewed(calls, probe);
	size_t at = (*position)++;

	if (!viewed)
		return at ? NULL : probe;
	return at < viewed->count ? &viewed->calls[at].offered : NULL;
}

void saved_calls_enable(struct saved_calls *calls, const struct plan *plan,
			const struct saved_probe *saved, const struct enabled_probe *probe,
			const struct enabled_probe **enabled)
{
	const struct viewed_probe *viewed = as_viewed(calls, saved);

	if (!viewed) {
		enabled[saved - calls->setup->probes.items] = probe;
		return;
	}
	if (!calls->destinations)
		calls->destinations =
			xcalloc(calls->setup->probes.count, sizeof(*calls->destinations));
	for (const struct viewed_call *call = viewed->calls; call < viewed->calls + viewed->count;
	     call++) {
		enabled[call->number] = probe;
		calls->destinations[call->number][call->only == MAKES_THREAD] =
			(struct destination){ call, probe,
					      call->takes_how && (probe_slots(plan, probe) &
								  CLASSIC_HOW_SLOTS) };
	}
}

/* No argument moves to a later place. */
static void move_slots(int64_t *slots, const struct viewed_call *call)
{
	size_t count = strlen(call->order);

	for (size_t slot = 0; slot < SYSCALL_ARGUMENTS; slot++)
		slots[slot] = slot < count ? slots[call->order[slot] - '0'] : 0;
	if (call->takes_how) {
		slots[1] = slots[SLOT_HOW];
		slots[2] = slots[SLOT_HOW + 1];
	}
}

bool saved_calls_translate(const struct saved_calls *calls, struct run *run, uint64_t number,
			   struct firing *firing)
{
	if (!calls->destinations || number >= calls->setup->probes.count)
		return true;

	const struct destination *destinations = calls->destinations[number],
				 *destination = destinations;
	int64_t kind = firing->slots[SLOT_CLONE_KIND];

	if (!destinations[0].call && !destinations[1].call)
		return true;
	if (!destinations[0].call || destinations[0].call->only) {
		if (!kind && destinations[0].call)
			details_drop(run, UNKNOWN_CLONE);
		destination = &destinations[kind != MAKES_PROCESS];
	}
	if (!destination->call)
		return false;
	if (destination->reads_how && !firing->slots[SLOT_HAS_HOW]) {
		details_drop(run, UNKNOWN_HOW);
		return false;
	}
	firing->probe = destination->probe;
	if (destination->call->order)
		move_slots(firing->slots, destination->call);
	return true;
}
