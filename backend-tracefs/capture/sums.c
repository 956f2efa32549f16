#include "backend-tracefs/capture/sums.h"

#include <sys/param.h>

#include "backend-tracefs/capture/companion.h"
#include "backend-tracefs/capture/route.h"
#include "dcore/analysis/index.h"

enum {
	MOST_ELEMENTS = 64,
	/*
	 * From a packet's data pointer: back over the longest TCP, IPv4 and Ethernet headers, and
	 * on over the last two. Every buffer has 320 bytes of skb_shared_info after its data.
	 */
	PACKET_BEFORE = 144,
	PACKET_AFTER = 96,
};

struct sum_route {
	const char *title;
	/* Whether it is for such a sum at all. */
	bool (*fits)(const struct sum_need *need);
	const char *(*obstacle)(const struct sum_need *need);
	int (*take)(const struct sum_need *need, location_list *found, struct diag *diag);
};

static const struct index *index_of(const struct sum_need *need)
{
	return &need->sum->index;
}

static struct location moved(struct location location, uint64_t distance, uint32_t spread)
{
	location.place.offset += distance;
	location.place.is_surely_valid = false;
	location.spread += spread;
	return location;
}

static const char *no_obstacle(UNUSED const struct sum_need *need)
{
	return NULL;
}

static bool is_by_cpu(const struct sum_need *need)
{
	return index_of(need)->source == INDEX_CPU;
}

static int take_each_cpus(const struct sum_need *need, location_list *found,
			  UNUSED struct diag *diag)
{
	const struct index *index = index_of(need);
	int last = MIN(index->high, need->plan->system->kernel.cpu_count - 1);

	vec_each(base, &need->bases) {
		for (int64_t cpu = MAX(index->low, 0); cpu <= last; cpu++) {
			struct location own = moved(*base, (uint64_t)cpu * index->scale, 0);

			own.cpu = cpu;
			if (base->cpu == ANY_CPU || base->cpu == cpu)
				vec_push(found, own);
		}
	}
	return 0;
}

static const char *spread_obstacle(const struct sum_need *need, uint64_t spread)
{
	if (spread && need->is_followed)
		return "no pointer can be followed out of a copy";
	if (spread > LARGEST_READ ||
	    (spread && spread + need->bases.items->spread + need->size > LARGEST_READ))
		return arena_printf(&need->plan->arena, "it would be over %d bytes long",
				    LARGEST_READ);
	return NULL;
}

static bool is_any_sum(UNUSED const struct sum_need *need)
{
	return true;
}

static const char *window_obstacle(const struct sum_need *need)
{
	int64_t least, greatest;

	if (!index_range(index_of(need), &least, &greatest) ||
	    (uint64_t)greatest - least >= UINT32_MAX)
		return "the index has no known bounds";
	return spread_obstacle(need, greatest - least);
}

static int take_window(const struct sum_need *need, location_list *found, UNUSED struct diag *diag)
{
	int64_t least = 0, greatest = 0;

	index_range(index_of(need), &least, &greatest);
	vec_each(base, &need->bases)
		vec_push(found, moved(*base, least, greatest - least));
	return 0;
}

/* The one that serves that CPU, or NULL. */
static const struct location *on_cpu(const location_list *locations, int cpu)
{
	const struct location *found = NULL;

	vec_each(location, locations) {
		if (location->cpu != ANY_CPU && location->cpu != cpu)
			continue;
		if (found)
			return NULL;
		found = location;
	}
	return found;
}

static int count_adders(const struct sum_need *need)
{
	return need->bases.items->cpu == ANY_CPU && need->indexes.items->cpu == ANY_CPU
		       ? 1
		       : need->plan->system->kernel.cpu_count;
}

/* As the clause has it, unless the probe's own value is narrower. */
static fetch_type type_of_index(const struct sum_need *need, const struct fetch *value)
{
	struct speller speller = plan_speller(need->plan, need->site);
	fetch_type own = speller_resolve(&speller, value)->type;
	const struct index *index = index_of(need);

	if (value->op == FETCH_FIELD) {
		const struct event_field *field = event_field_find(need->tap->event, value->name);

		own = INTEGER(field->size, field->is_signed);
	}
	return index->size <= fetch_width(own) ? INTEGER(index->size, index->is_signed) : own;
}

static const char *operand_obstacle(const struct sum_need *need, const struct location *operand)
{
	struct speller speller = plan_speller(need->plan, need->site);

	if (!operand || operand->place.carry)
		return "the base or the index comes from another probe, or from another such sum";
	if (!operand->is_relayed)
		speller_spell(&speller, speller_resolve(&speller, AS_ADDRESS(operand->place.base)));
	return speller.obstacle;
}

static const char *adder_obstacle(const struct sum_need *need)
{
	struct system *system = need->plan->system;
	const char *obstacle = system_lacks(system, FEATURE_HIST)
				       ?: system_lacks(system, FEATURE_HIST_ARITHMETIC)
				       ?: system_lacks(system, FEATURE_EPROBE);

	if (index_of(need)->source != INDEX_FETCHED)
		return "it can only scale an argument or a number in memory, and add that";
	if (obstacle)
		return obstacle;
	if (!need->tap || !need->indexes.count)
		return "the sum or its index comes from another probe, or cannot be fetched";
	if (need->site.kind == SITE_PROGRAM && (origin_enters_kernel(&need->sum->base) ||
						origin_enters_kernel(&index_of(need)->origin)))
		return "a probe in a program can add only what the program has";
	for (int cpu = 0; cpu < count_adders(need) && !obstacle; cpu++)
		obstacle = operand_obstacle(need, on_cpu(&need->bases, cpu))
				   ?: operand_obstacle(need, on_cpu(&need->indexes, cpu));
	return obstacle;
}

/* A uprobe has no triggers, so its companion adds what it has fetched. */
static const struct fetch *for_adder(const struct sum_need *need, const struct location *operand)
{
	return need->site.kind != SITE_PROGRAM || operand->is_relayed
		       ? operand->place.base
		       : companion_relay(need->tap, operand->place.base);
}

static struct carry addition_on(const struct sum_need *need, const struct tap *adder, int cpu)
{
	const struct index *index = index_of(need);
	const struct location *value = on_cpu(&need->indexes, cpu);
	fetch_type type = type_of_index(need, value->place.base);
	int64_t most = INT64_MAX >> (64 - 8 * fetch_width(type));
	struct carry sum = { adder->site, for_adder(need, on_cpu(&need->bases, cpu)),
			     .scale = index->scale, .has_bounds = index_is_limited(index) };

	sum.index = fetch_keep(&need->plan->arena, AS(for_adder(need, value), type));
	/* A filter cuts its constants to the field's type. */
	if (fetch_kind(type) != FETCH_SIGNED && most < INT64_MAX)
		most = 2 * most + 1;
	sum.low = MAX(index->low, fetch_kind(type) == FETCH_SIGNED ? -most - 1 : 0);
	sum.high = MIN(index->high, most);
	return sum;
}

static int take_adder(const struct sum_need *need, location_list *found, struct diag *diag)
{
	struct arena *arena = &need->plan->arena;
	struct tap *adder = need->site.kind == SITE_PROGRAM
				    ? plan_own_companion(need->tap, need->sum->loc, diag)
				    : need->tap;
	int count = count_adders(need);
	struct carry *sums = arena_array(arena, struct carry, count);

	if (!adder)
		return -1;
	for (int cpu = 0; cpu < count; cpu++) {
		sums[cpu] = addition_on(need, adder, cpu);
		/* One event delivers every CPU's sum, and the same read follows. */
		sums[cpu].excess = on_cpu(&need->bases, cpu)->place.offset -
				   (uint64_t)need->bases.items->place.offset;
		sums[cpu].on_next_cpu = cpu + 1 < count ? &sums[cpu + 1] : NULL;
	}

	struct place place = { fetch_keep(arena, CARRIED_POINTER), need->bases.items->place.offset,
			       .carry = tap_carry(adder, sums[0]) };

	vec_push(found, (struct location){ place, ANY_CPU, .spread = need->bases.items->spread });
	return 0;
}

/* Whether it is skb->head plus the offset of a header, going by how far apart the two lie. */
static bool is_packet_header(const struct sum_need *need)
{
	const struct origin *head = &need->sum->base, *offset = &index_of(need)->origin;

	if (head->kind != ORIGIN_READ || offset->kind != ORIGIN_READ ||
	    index_of(need)->scale != 1 || offset->read->size != sizeof(uint16_t) ||
	    offset->read->space != SPACE_KERNEL ||
	    head->read->address.kind != offset->read->address.kind)
		return false;

	struct system *system = need->plan->system;
	const struct member_layout *start = system_member(system, MEMBER_sk_buff_head);
	const struct member_layout *network = system_member(system, MEMBER_sk_buff_network_header);
	uint64_t apart = (uint64_t)offset->read->address.offset - head->read->address.offset;

	if (!start || !network || !system_member(system, MEMBER_sk_buff_data))
		return false;
	/* transport_header comes just before network_header, and mac_header just after. */
	apart -= (uint64_t)network->offset - start->offset;
	return !apart || apart == sizeof(uint16_t) || apart == -(uint64_t)sizeof(uint16_t);
}

static const char *packet_obstacle(const struct sum_need *need)
{
	if (need->bases.items->place.base->op != FETCH_LOAD)
		return "the packet's head was read at another probe";
	return spread_obstacle(need, PACKET_BEFORE + PACKET_AFTER);
}

static int take_packet(const struct sum_need *need, location_list *found, UNUSED struct diag *diag)
{
	struct system *system = need->plan->system;
	int64_t to_data = (int64_t)system_member(system, MEMBER_sk_buff_data)->offset -
			  system_member(system, MEMBER_sk_buff_head)->offset;

	vec_each(base, &need->bases) {
		struct location data = moved(*base, -PACKET_BEFORE, PACKET_BEFORE + PACKET_AFTER);
		struct fetch load = *base->place.base;

		load.number += to_data;
		data.place.base = fetch_keep(&need->plan->arena, &load);
		vec_push(found, data);
	}
	return 0;
}

static bool is_in_array(const struct sum_need *need)
{
	return need->sum->is_in_array;
}

static const char *elements_obstacle(const struct sum_need *need)
{
	if ((uint64_t)index_of(need)->high - index_of(need)->low < MOST_ELEMENTS)
		return NULL;
	return arena_printf(&need->plan->arena, "there are over %d", MOST_ELEMENTS);
}

static int take_elements(const struct sum_need *need, location_list *found,
			 UNUSED struct diag *diag)
{
	const struct index *index = index_of(need);
	uint64_t count = (uint64_t)index->high - index->low + 1;

	vec_each(base, &need->bases)
		for (uint64_t i = 0; i < count; i++)
			vec_push(found, moved(*base, (index->low + i) * index->scale, 0));
	return 0;
}

static const struct sum_route routes[] = {
	{ "a fetch for each CPU", is_by_cpu, no_obstacle, take_each_cpus },
	{ "a window over all that the index can be", is_any_sum, window_obstacle, take_window },
	{ "a hist trigger that adds the index", is_any_sum, adder_obstacle, take_adder },
	{ "a window around the packet's data", is_packet_header, packet_obstacle, take_packet },
	{ "a fetch for each element", is_in_array, elements_obstacle, take_elements },
};

int locate_sum(const struct sum_need *need, location_list *found, struct diag *diag)
{
	struct loc loc = need->sum->loc;
	const char *obstacles[COUNT_OF(routes)] = { 0 };

	if (!need->bases.count)
		return 0;

	const char *title =
		arena_printf(&need->plan->arena, "%s the address that is computed at %s:%d:%d",
			     need->is_followed ? "a pointer at" : "memory at", loc.file ?: "",
			     loc.line, loc.column);

	for (size_t i = 0; i < COUNT_OF(routes); i++) {
		if (!routes[i].fits(need))
			continue;
		obstacles[i] = routes[i].obstacle(need);
		route_note(need->plan, title, routes[i].title, obstacles[i]);
		if (!obstacles[i])
			return routes[i].take(need, found, diag);
	}
	diag_error(diag, loc, NULL,
		   "this address is computed at run time, and no route can copy its memory when "
		   "the probe fires");
	for (size_t i = 0; i < COUNT_OF(routes); i++)
		if (obstacles[i])
			diag_note(diag, NO_LOC, "not %s: %s", routes[i].title, obstacles[i]);
	diag_note(diag, NO_LOC,
		  "bound the index with a mask or a predicate; or copy a block with copyin() or "
		  "bcopy(), and index the copy");
	return -1;
}
