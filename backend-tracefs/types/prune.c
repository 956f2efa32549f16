#include "backend-tracefs/types/prune.h"

#include <string.h>

#include "backend-tracefs/types/btf_graph.h"

/* Each includes those before it. */
enum need {
	NOT_NEEDED,
	NEEDS_NAME,    /* it is only pointed to */
	NEEDS_LAYOUT,  /* it is part of a struct, under a name that no script has */
	NEEDS_TARGETS, /* a script may follow its pointers */
};

struct pruner {
	const struct btf *btf;
	const struct vocabulary *vocabulary;
	uint8_t *needs; /* by id */
	VEC(uint32_t) pending;
};

static void need(struct pruner *pruner, uint32_t id, enum need amount)
{
	if (id && pruner->needs[id] < amount) {
		pruner->needs[id] = amount;
		vec_push(&pruner->pending, id);
	}
}

static enum need need_of_reference(const struct pruner *pruner, const struct btf_type *type,
				   enum need own, size_t index)
{
	if (btf_is_composite(type) && own == NEEDS_NAME)
		return NOT_NEEDED;
	if (btf_is_composite(type))
		return vocabulary_has(pruner->vocabulary,
				      btf_name(pruner->btf, btf_members(type)[index].name_off),
				      USED_AS_MEMBER)
			       ? NEEDS_TARGETS
			       : NEEDS_LAYOUT;
	if (own == NEEDS_TARGETS)
		return own;
	if (btf_is_ptr(type))
		return NEEDS_NAME;
	return btf_is_array(type) ? NEEDS_LAYOUT : own;
}

static void spread(struct pruner *pruner)
{
	while (pruner->pending.count) {
		uint32_t id = pruner->pending.items[--pruner->pending.count];
		const struct btf_type *type = btf__type_by_id(pruner->btf, id);
		const uint32_t *reference;

		/* There is no way to declare a struct that has no name. */
		if (btf_is_composite(type) && !type->name_off)
			need(pruner, id, NEEDS_LAYOUT);
		for (size_t i = 0; (reference = btf_reference(type, i)); i++) {
			enum need amount = need_of_reference(pruner, type, pruner->needs[id], i);

			/* D cannot call through a pointer. */
			if (btf_is_ptr(type) &&
			    btf_is_func_proto(btf__type_by_id(pruner->btf, *reference)))
				amount = NEEDS_NAME;
			need(pruner, *reference, amount);
		}
	}
}

static bool has_used_enumerator(const struct pruner *pruner, const struct btf_type *type)
{
	for (size_t i = 0; btf_is_any_enum(type) && i < btf_vlen(type); i++) {
		uint32_t name = btf_is_enum(type) ? btf_enum(type)[i].name_off
						  : btf_enum64(type)[i].name_off;

		if (vocabulary_has(pruner->vocabulary, btf_name(pruner->btf, name), USED_AS_TYPE))
			return true;
	}
	return false;
}

static enum need own_need(const struct pruner *pruner, const struct btf_type *type)
{
	const struct vocabulary *words = pruner->vocabulary;
	const char *name = btf_name(pruner->btf, type->name_off);

	if (btf_is_func(type) && vocabulary_matches(words, name))
		return NEEDS_TARGETS;
	if (btf_is_func(type) || btf_is_var(type))
		return vocabulary_has(words, name, USED_AS_SYMBOL)     ? NEEDS_TARGETS
		       : vocabulary_has(words, name, USED_BY_PROVIDER) ? NEEDS_LAYOUT
								       : NOT_NEEDED;

	bool is_named = btf_is_composite(type) || btf_is_any_enum(type) || btf_is_typedef(type);

	/* libbpf tells the size of a pointer by that of a long. */
	return btf_is_int(type) || has_used_enumerator(pruner, type) ||
			       (is_named && vocabulary_has(words, name, USED_AS_TYPE))
		       ? NEEDS_TARGETS
		       : NOT_NEEDED;
}

static void copy_type(const struct pruner *pruner, uint32_t id, const uint32_t *new_ids,
		      struct btf *out)
{
	const struct btf_type *type = btf__type_by_id(pruner->btf, id);
	uint32_t *reference;

	if (btf_is_composite(type) && pruner->needs[id] == NEEDS_NAME) {
		btf__add_fwd(out, btf_name(pruner->btf, type->name_off),
			     btf_is_union(type) ? BTF_FWD_UNION : BTF_FWD_STRUCT);
		return;
	}
	if (btf__add_type(out, pruner->btf, type) < 0)
		abort(); /* out of memory */
	type = btf__type_by_id(out, new_ids[id]);
	for (size_t i = 0; (reference = btf_reference(type, i)); i++)
		*reference = new_ids[*reference];
}

/* The current task is found by the places of per-CPU variables, whose types do not matter. */
static void keep_sections(struct pruner *pruner)
{
	for (uint32_t id = 1; id < btf__type_cnt(pruner->btf); id++) {
		const struct btf_type *type = btf__type_by_id(pruner->btf, id);

		for (size_t i = 0; btf_is_datasec(type) && i < btf_vlen(type); i++) {
			uint32_t variable = btf_var_secinfos(type)[i].type;

			pruner->needs[id] = NEEDS_NAME;
			if (btf_is_var(btf__type_by_id(pruner->btf, variable)))
				pruner->needs[variable] = pruner->needs[variable] ?: NEEDS_NAME;
		}
	}
}

struct btf *btf_prune(const struct btf *btf, const struct vocabulary *vocabulary)
{
	uint32_t count = btf__type_cnt(btf), kept = 0;
	autofree uint8_t *needs = xcalloc(count, sizeof(*needs));
	autofree uint32_t *new_ids = xcalloc(count, sizeof(*new_ids));
	struct pruner pruner = { btf, vocabulary, .needs = needs };
	struct btf *out = btf__new_empty();

	for (uint32_t id = 1; id < count; id++)
		need(&pruner, id, own_need(&pruner, btf__type_by_id(btf, id)));
	spread(&pruner);
	keep_sections(&pruner);
	for (uint32_t id = 1; id < count; id++)
		new_ids[id] = needs[id] ? ++kept : 0;
	btf__set_endianness(out, btf__endianness(btf));
	for (uint32_t id = 1; id < count; id++)
		if (needs[id])
			copy_type(&pruner, id, new_ids, out);
	vec_free(&pruner.pending);
	return out;
}
