#include "backend-tracefs/capture/locate.h"

#include "backend-tracefs/capture/companion.h"
#include "backend-tracefs/capture/program_memory.h"
#include "backend-tracefs/capture/program_variables.h"
#include "backend-tracefs/capture/sums.h"
#include "backend-tracefs/kernel/current_task.h"

/* Each earlier site costs two probes and two tables. */
enum {
	MOST_EARLIER_SITES = 8
};

struct search {
	struct tap *tap; /* NULL at an earlier site, from which nothing is carried further */
	struct plan *plan;
	const struct enabled_probe *probe;
	const struct binding *binding;
	struct loc loc;
	struct diag *diag;
	uint32_t size;	  /* of the read whose address is sought */
	bool is_followed; /* that read gives a pointer or an index for another */
};

static int locate(const struct search *search, const struct origin *origin, location_list *found);

const struct fetch *current_task_fetch(struct plan *plan, int cpu, struct loc loc,
				       struct diag *diag)
{
	const struct arch *arch = system_arch(plan->system);
	uint64_t address;

	if (arch && arch->task_register && system_has(plan->system, FEATURE_CONTROL))
		return fetch_keep(&plan->arena, REGISTER(arch->task_register));
	if (current_task_pointer(plan->system, cpu, &address, diag) == 0)
		return fetch_keep(&plan->arena, FETCH(FETCH_VARIABLE, .number = address));
	diag_note(diag, loc, "curthread needs it");
	return NULL;
}

static void add_location(location_list *found, const struct fetch *base, int cpu,
			 bool is_surely_valid)
{
	vec_push(found,
		 (struct location){ { base, .is_surely_valid = is_surely_valid }, .cpu = cpu });
}

/* What the pointer at a place points to. */
static struct place place_after(struct plan *plan, struct place place)
{
	return (struct place){ fetch_keep(&plan->arena, AT(place)), .carry = place.carry };
}

static void locate_argument(const struct search *search, const struct origin *origin,
			    location_list *found)
{
	unsigned slot = origin->slot;
	const struct binding *binding = search->binding;
	const struct fetch *source = slot < PROVIDER_SLOTS ? binding->sources[slot] : NULL;

	if (binding->by_companion && slot < PROVIDER_SLOTS && binding->by_companion[slot].carry) {
		struct place place = place_after(search->plan, binding->by_companion[slot]);

		vec_push(found, (struct location){ place, .cpu = ANY_CPU });
	}
	if (!source)
		return;

	/* In the first page, a read through NULL is known by its address. */
	bool is_valid = (binding->sound_pointers >> slot & 1) && origin->offset >= 0 &&
			origin->offset < SMALLEST_PAGE;

	if (search->tap && binding->site.kind == SITE_PROGRAM &&
	    is_short_pointer(search->plan, source)) {
		if (plan_own_companion(search->tap, search->loc, search->diag))
			vec_push(found, (struct location){
						{ .base = companion_relay(search->tap, source) },
						ANY_CPU,
						.is_relayed = true });
		return;
	}
	if (!fetch_is_field(source)) {
		add_location(found, source, ANY_CPU, is_valid);
		return;
	}

	const struct event_format *event =
		system_event(search->plan->system, binding->site.system, binding->site.name);
	const struct event_field *field =
		event && source->op == FETCH_FIELD ? event_field_find(event, source->name) : NULL;

	/* No fetch can name an array's element. In a recording that is the lesser obstacle. */
	if (field ? field->storage == FIELD_SCALAR
		  : !system_has(search->plan->system, FEATURE_CONTROL))
		add_location(found, source, ANY_CPU, false);
}

/* Such a read needs no witness, which another CPU's switch of tasks could spoil. */
static bool is_within_task(struct system *system, int64_t offset)
{
	if (offset < LARGEST_READ)
		return offset >= 0;

	const struct member_layout *late = system_member(system, MEMBER_task_struct_comm);

	return late && offset <= late->offset;
}

static void locate_variable(const struct search *search, const struct origin *origin,
			    location_list *found)
{
	struct program_variables *variables = search->plan->variables;
	const struct tap *tap = plan_find_tap(search->plan, search->binding->site);
	struct place place = { 0 };
	const char *obstacle =
		variables->locate(variables, origin->slot, tap ? tap->program : NULL, &place);

	if (obstacle)
		diag_error(search->diag, search->loc, NULL, "cannot read this variable: %s",
			   obstacle);
	else
		vec_push(found, (struct location){ place, .cpu = ANY_CPU });
}

/*
 * A 64-bit kernel's fetch loads 8 bytes for each pointer. So the uprobe copies the first short one
 * for its companion, which passes a second through a hist trigger. Nothing can follow a third.
 */
static int follow_short_pointer(const struct search *search, struct location *at)
{
	struct tap *tap = search->tap;
	struct arena *arena = &search->plan->arena;
	const struct fetch *pointer = fetch_keep(arena, AS(AT(at->place), U32));

	if (search->binding->site.kind != SITE_PROGRAM || at->place.carry ||
	    (!tap && is_short_pointer(search->plan, at->place.base)))
		return diag_error(
			search->diag, search->loc, NULL,
			"a 64-bit kernel can follow only two of a 32-bit program's pointers, "
			"at a probe in that program; an argument on the stack is one, and so "
			"is saving it");
	if (tap && !plan_own_companion(tap, search->loc, search->diag))
		return -1;
	if (!tap || !at->is_relayed) {
		at->place = (struct place){ .base = tap ? companion_relay(tap, pointer) : pointer };
		at->is_relayed = tap;
		return 0;
	}

	struct carry sum = { tap->own_companion->site, fetch_keep(arena, AS(pointer, LOWER_HALF)),
			     fetch_keep(arena, CONSTANT(0)), .scale = 1 };

	at->place = (struct place){ fetch_keep(arena, CARRIED_POINTER),
				    .carry = tap_carry(tap->own_companion, sum) };
	return 0;
}

static int follow_pointer(const struct search *search, const struct memory_read *read,
			  struct location *at)
{
	at->place.space = read->space;
	if (read->size < search->plan->system->kernel.word_size)
		return follow_short_pointer(search, at);
	at->place = place_after(search->plan, at->place);
	return 0;
}

static int locate_followed(const struct search *search, const struct memory_read *read,
			   location_list *found)
{
	struct search inner = *search;

	inner.size = read->size;
	inner.is_followed = true;
	return locate(&inner, &read->address, found);
}

/* Finds nothing for an index that would take probes of its own: a route may do without it. */
static void locate_index(const struct search *search, const struct origin *origin,
			 location_list *found)
{
	struct search here = *search;
	DIAG(ignored);

	here.tap = NULL;
	here.diag = &ignored;
	if (origin->kind != ORIGIN_READ) {
		locate(&here, origin, found);
	} else if (clause_is_on(origin->clause, search->probe)) {
		locate_followed(&here, origin->read, found);
		vec_each(at, found) {
			at->place.space = origin->read->space;
			at->place = place_after(search->plan, at->place);
		}
	}
	if (diag_failed(&ignored))
		found->count = 0;
}

static int locate_by_route(const struct search *search, const struct sum *sum, location_list *found)
{
	struct sum_need need = { sum,	       search->plan,
				 search->tap,  search->binding->site,
				 search->size, .is_followed = search->is_followed };
	int result = locate(search, &sum->base, &need.bases);

	if (!result && sum->index.source == INDEX_FETCHED)
		locate_index(search, &sum->index.origin, &need.indexes);
	if (!result)
		result = locate_sum(&need, found, search->diag);
	vec_free(&need.bases);
	vec_free(&need.indexes);
	return result;
}

static int locate_root(const struct search *search, const struct origin *origin,
		       location_list *found)
{
	struct plan *plan = search->plan;
	size_t first = found->count;

	switch (origin->kind) {
	case ORIGIN_CONSTANT:
		add_location(found, fetch_keep(&plan->arena, CONSTANT(origin->offset)), ANY_CPU,
			     false);
		return 0;
	case ORIGIN_ARGUMENT:
		locate_argument(search, origin, found);
		return diag_failed(search->diag) ? -1 : 0;
	case ORIGIN_VARIABLE:
		locate_variable(search, origin, found);
		return diag_failed(search->diag) ? -1 : 0;
	case ORIGIN_CURTHREAD:
		for (int cpu = 0; cpu < plan->system->kernel.cpu_count; cpu++) {
			const struct fetch *task =
				current_task_fetch(plan, cpu, search->loc, search->diag);

			if (!task)
				return -1;
			add_location(found, task, cpu,
				     is_within_task(plan->system, origin->offset));
		}
		return 0;
	case ORIGIN_SUM:
		return locate_by_route(search, origin->sum, found);
	default:
		if (locate_followed(search, origin->read, found) < 0)
			return -1;
		for (; first < found->count; first++)
			if (follow_pointer(search, origin->read, &found->items[first]) < 0)
				return -1;
		return 0;
	}
}

struct earlier_site {
	const struct enabled_probe *probe;
	struct binding binding;
};

typedef VEC(struct earlier_site) earlier_site_list;

static bool is_same_call(const struct binding *a, const struct binding *b)
{
	return a->call && b->call && !strcmp(a->call, b->call);
}

static bool have_one_function(const struct enabled_probe *a, const struct enabled_probe *b)
{
	return !strcmp(a->probe->function, b->probe->function);
}

/* One system call has ended before another begins, so its pointers are of no use there. */
static bool are_syscalls(const struct enabled_probe *a, const struct enabled_probe *b)
{
	return !strcmp(a->probe->provider, "syscall") && !strcmp(b->probe->provider, "syscall");
}

/* Where the clause ran before: at this call's entry if it is on that, or else anywhere. */
static void find_earlier_sites(const struct search *search, const struct clause *clause,
			       earlier_site_list *sites)
{
	binding_list bindings = { 0 };
	bool found_entry = false;

	vec_each(probe, &search->plan->program->probes) {
		bindings.count = 0;
		if (!found_entry && clause_is_on(clause, *probe) &&
		    (!are_syscalls(*probe, search->probe) ||
		     have_one_function(*probe, search->probe)))
			plan_probe_bindings(search->plan, *probe, &bindings, search->diag);
		vec_each(binding, &bindings) {
			if (found_entry)
				break;
			found_entry = is_same_call(binding, search->binding);
			if (found_entry)
				sites->count = 0;
			if (found_entry || !are_syscalls(*probe, search->probe))
				vec_push(sites, (struct earlier_site){ *probe, *binding });
		}
	}
	vec_free(&bindings);
}

/* In a program, both ends of a carry are companions. */
static const struct carry *plan_carry(const struct search *search, struct site from,
				      const struct fetch *pointer)
{
	struct tap *tap = search->tap;
	struct speller speller = plan_speller(search->plan, from);

	pointer = speller_resolve(&speller, pointer);
	tap_refuse(tap, speller.obstacle);
	if (from.kind == SITE_PROGRAM) {
		struct tap *sender = plan_tap(search->plan, from, search->loc, search->diag);

		pointer = companion_relay(sender, pointer);
		from = companion_site(sender);
	}
	if (tap->site.kind == SITE_PROGRAM)
		tap = plan_own_companion(tap, search->loc, search->diag);
	return tap ? tap_carry(tap, (struct carry){ from, .pointer = pointer }) : NULL;
}

static int carry_from(const struct search *search, const struct earlier_site *site,
		      const struct origin *origin, location_list *found)
{
	struct search earlier = *search;
	location_list there = { 0 };

	earlier.tap = NULL;
	earlier.probe = site->probe;
	earlier.binding = &site->binding;

	int result = locate_root(&earlier, origin, &there);

	vec_each(location, &there) {
		struct place place = { fetch_keep(&search->plan->arena, CARRIED_POINTER),
				       .offset = location->place.offset };

		if (location->cpu != ANY_CPU || location->place.carry)
			continue;
		place.carry = plan_carry(search, site->binding.site, location->place.base);
		if (place.carry)
			vec_push(found,
				 (struct location){ place, ANY_CPU, .spread = location->spread });
		else
			result = -1;
	}
	vec_free(&there);
	return result;
}

/* The call's entry probe, if the clause is on it and its arguments can be fetched again. */
static const struct enabled_probe *entry_in_reach(const struct search *search,
						  const struct clause *clause)
{
	vec_each(probe, &search->plan->program->probes)
		if (search->binding->entry_sources && clause_is_on(clause, *probe) &&
		    are_syscalls(*probe, search->probe) && have_one_function(*probe, search->probe))
			return *probe;
	return NULL;
}

/* Snapshots are found by address, so a pointer that has changed since is an error and no more. */
static int fetch_again(const struct search *search, const struct enabled_probe *entry,
		       const struct origin *origin, location_list *found)
{
	struct binding binding = { .site = search->binding->site };
	struct search again = *search;

	memcpy(binding.sources, search->binding->entry_sources,
	       SYSCALL_ARGUMENTS * sizeof(*binding.sources));
	again.probe = entry;
	again.binding = &binding;
	return locate_root(&again, origin, found);
}

static int locate_carried(const struct search *search, const struct origin *origin,
			  location_list *found)
{
	const struct enabled_probe *entry = entry_in_reach(search, origin->clause);
	earlier_site_list sites = { 0 };
	int result = 0;

	if (entry)
		return fetch_again(search, entry, origin, found);
	/* A probe that was found late is not among the program's, and can have no companion. */
	if (search->tap && search->plan->extends &&
	    !plan_own_companion(search->tap, search->loc, search->diag))
		return -1;
	if (!system_has(search->plan->system, FEATURE_CONTROL))
		return diag_error(
			search->diag, search->loc, NULL,
			"this pointer was saved at another probe, and the recording holds "
			"no memory behind it: to record that, run this script with --record");
	if (search->tap && !search->binding->cannot_carry)
		find_earlier_sites(search, origin->clause, &sites);
	if (diag_failed(search->diag))
		result = -1;
	else if (sites.count > MOST_EARLIER_SITES)
		result = diag_error(
			search->diag, search->loc, NULL,
			"this pointer may come from any of %zu probes, and can be followed "
			"from at most %d: read the memory where the pointer is saved",
			sites.count, MOST_EARLIER_SITES);
	vec_each(site, &sites)
		if (!result)
			result = carry_from(search, site, origin, found);
	vec_free(&sites);
	return result;
}

static int locate(const struct search *search, const struct origin *origin, location_list *found)
{
	size_t first = found->count;
	bool is_here = !origin->clause || clause_is_on(origin->clause, search->probe);

	if ((is_here ? locate_root(search, origin, found) : locate_carried(search, origin, found)) <
	    0)
		return -1;
	for (size_t i = first; i < found->count && origin->kind != ORIGIN_CONSTANT; i++)
		found->items[i].place.offset =
			(int64_t)((uint64_t)found->items[i].place.offset + origin->offset);
	return 0;
}

static bool is_too_long(const struct tap *tap, const struct location *location)
{
	if (tap->site.kind == SITE_PROGRAM)
		return program_witness_room(tap, location->place) < 0;
	return tap_room_after(tap, AS(AT(location->place), STRING)) < 0;
}

int locate_read(struct tap *tap, const struct enabled_probe *probe, const struct binding *binding,
		const struct memory_read *read, location_list *locations, struct diag *diag)
{
	DIAG(ignored);
	struct search search = { tap,	     tap->plan,
				 probe,	     binding,
				 read->loc,  read->is_spare ? &ignored : diag,
				 read->size, .is_followed = read->space == SPACE_PATHS };

	if (locate(&search, &read->address, locations) < 0) {
		locations->count = 0;
		return read->is_spare ? 0 : -1;
	}
	vec_each(location, locations) {
		location->place.space = read->space;
		location->place.is_window = location->spread;
	}
	/* The analysis may have followed a list further than the clause will. */
	if (read->is_one_of_several && locations->count && is_too_long(tap, locations->items))
		locations->count = 0;
	return 0;
}
