#include "backend-tracefs/providers/syscall/late_arguments.h"

#include "backend-tracefs/capture/route.h"
#include "dcore/base/text.h"

enum {
	PARTS_FOR_READ = 4 /* at most: two witnesses, the address and the bytes */
};

static bool is_array_slot(const struct call *call, unsigned slot)
{
	return slot < strlen(call->order) &&
	       strchr(strcmp(call->linux_name, "execveat") ? "12" : "23", call->order[slot]);
}

/* The argument that a chain of reads in the process starts from, or NULL. */
static const struct origin *root_of(const struct memory_read *read)
{
	while (read->space == SPACE_USER && read->address.kind == ORIGIN_READ)
		read = read->address.read;
	return read->space == SPACE_USER && read->address.kind == ORIGIN_ARGUMENT ? &read->address
										  : NULL;
}

static struct place place_of(struct arena *arena, const struct memory_read *read,
			     const struct carry *carry)
{
	const struct fetch *base = fetch_keep(arena, CARRIED_POINTER);

	if (read->address.kind == ORIGIN_READ) {
		struct place pointer = place_of(arena, read->address.read, carry);

		base = fetch_keep(arena, AT(pointer));
	}
	return (struct place){ base, read->address.offset, SPACE_USER, .carry = carry };
}

static const char *find_obstacle(struct plan *plan, UNUSED const void *need)
{
	struct system *system = plan->system;

	return system_lacks(system, FEATURE_HIST) ?: system_lacks(system, FEATURE_EPROBE)
		?: site_obstacle(system, FUNCTION(bprm_execve), false);
}

static bool open_tap(struct late_arguments *late, struct plan *plan)
{
	static const struct route route = { "a second reading, once the kernel has copied them",
					    find_obstacle };
	static const struct route_list list = { "an exec's arguments in an untouched page", &route,
						1 };
	DIAG(ignored);

	if (!late->tap && route_choose(plan, &list, NULL) != NO_ROUTE)
		late->tap = plan_tap(plan, site_resolve(plan->system, FUNCTION(bprm_execve)),
				     NO_LOC, &ignored);
	return late->tap;
}

static void add_read(struct late_arguments *late, struct plan *plan, struct late_read wanted)
{
	unsigned slot = root_of(wanted.read)->slot;
	binding_list bindings = { 0 };
	DIAG(ignored);

	plan_probe_bindings(plan, wanted.probe, &bindings, &ignored);
	vec_each(binding, &bindings) {
		struct speller speller = plan_speller(plan, binding->site);
		const struct fetch *array =
			binding->sources[slot] ? speller_resolve(&speller, binding->sources[slot])
					       : NULL;

		if (!array || !open_tap(late, plan) ||
		    late->tap->parts.count + PARTS_FOR_READ >= MOST_PARTS)
			continue;

		const struct carry *carry =
			tap_carry(late->tap, (struct carry){ binding->site, .pointer = array });
		struct place place = place_of(&plan->arena, wanted.read, carry);

		if (tap_room_after(late->tap, AS(AT(place), STRING)) < 0)
			continue;
		wanted.memory = tap_read(late->tap, place, wanted.read->size, wanted.read->is_text);
		wanted.next = late->reads;
		late->reads = arena_copy(&plan->arena, &wanted, sizeof(wanted));
		late->read_count++;
	}
	vec_free(&bindings);
}

static bool has_reads_of(const struct late_arguments *late, const struct enabled_probe *probe)
{
	for (const struct late_read *each = late->reads; each; each = each->next)
		if (each->probe == probe)
			return true;
	return false;
}

bool late_arguments_plan(struct late_arguments *late, struct plan *plan,
			 const struct enabled_probe *probe, const struct call *call)
{
	if (!text_starts_with(call->linux_name, "execve") ||
	    system_lacks(plan->system, FEATURE_CONTROL))
		return false;
	if (has_reads_of(late, probe))
		return true;
	vec_each(enabling, &probe->enablings) {
		vec_each(read, &plan_needs(plan, enabling->clause)->reads) {
			const struct origin *root = root_of(*read);

			if (root && (!root->clause || clause_is_on(root->clause, probe)) &&
			    is_array_slot(call, root->slot))
				add_read(late, plan, (struct late_read){ probe, .read = *read });
		}
	}
	return has_reads_of(late, probe);
}

/* NULL unless the firing has all of them. */
static const uint8_t *bytes_at(const struct firing *firing, uint64_t address, uint32_t size)
{
	for (size_t i = 0; i < firing->snapshot_count; i++) {
		const struct snapshot *snapshot = &firing->snapshots[i];

		if (snapshot->space == SPACE_USER && !snapshot->fault_follows &&
		    snapshot->size >= size && address - snapshot->address <= snapshot->size - size)
			return snapshot->bytes + (address - snapshot->address);
	}
	return NULL;
}

/* 0 if the pointer is NULL, or was not read. */
static uint64_t address_of(const struct memory_read *read, const struct firing *firing)
{
	const struct memory_read *from = read->address.read;
	uint64_t pointer = 0;

	if (read->address.kind == ORIGIN_ARGUMENT) {
		pointer = firing->slots[read->address.slot];
	} else if (from->size <= sizeof(pointer)) {
		const uint8_t *bytes = bytes_at(firing, address_of(from, firing), from->size);

		if (bytes)
			memcpy(&pointer, bytes, from->size);
	}
	return pointer < NULL_PAGE_SIZE ? 0 : pointer + read->address.offset;
}

bool late_arguments_are_missing(const struct late_arguments *late, const struct firing *firing)
{
	for (const struct late_read *each = late->reads; each; each = each->next) {
		uint64_t address =
			each->probe == firing->probe ? address_of(each->read, firing) : 0;

		if (address &&
		    !bytes_at(firing, address, each->read->is_text ? 1 : each->read->size))
			return true;
	}
	return false;
}

size_t late_arguments_take(const struct late_arguments *late, const struct hit *hit,
			   const struct firing *firing, struct snapshot *snapshots)
{
	size_t count = 0;

	for (const struct late_read *each = late->reads; each; each = each->next)
		if (each->probe == firing->probe &&
		    hit_snapshot(hit, each->memory, &snapshots[count]) &&
		    !bytes_at(firing, snapshots[count].address, snapshots[count].size))
			count++;
	return count;
}
