/*
 * type_graph.c - first each type's outline, after those that it is built from; then the members of
 * each struct, after those of the structs that it holds. So a reader meets no circle.
 */
#include "backend-tracefs/record/type_graph.h"

#include <sys/param.h>

enum {
	FIXED_TYPES = 10, /* none, void, and the integers by size, unsigned first */
	DEEPEST = 64,
	LARGEST = 1 << 30
};

/* The file's numbers for them. */
static const enum type_kind kinds[] = { TYPE_VOID,  TYPE_INTEGER, TYPE_FLOAT, TYPE_POINTER,
					TYPE_ARRAY, TYPE_STRUCT,  TYPE_UNION, TYPE_FUNCTION };

static const struct type *fixed_type(size_t number)
{
	if (number < 2)
		return number ? &type_void : NULL;
	return type_integer(1U << (number / 2 - 1), number % 2);
}

/* The struct or union that a value of this type is made of, or NULL. */
static const struct type *record_in(const struct type *type)
{
	while (type->kind == TYPE_ARRAY)
		type = type->target;
	return type_is_record(type) ? type_unaliased(type) : NULL;
}

static bool is_first_visit(struct table *seen, const struct type *type)
{
	bool is_new;

	table_insert(seen, &type, sizeof(type), &is_new);
	return is_new;
}

void type_load_whole(const struct type *type, struct table *seen)
{
	const struct type *record = record_in(type);
	size_t count = 0;
	const struct member *members =
		record && is_first_visit(seen, record) ? type_members(record, &count) : NULL;

	for (size_t i = 0; i < count; i++)
		type_load_whole(members[i].type, seen);
}

static void put_outline(struct strbuf *out, const struct type *type, uint64_t source)
{
	size_t kind = 0;

	wire_put_text(out, type->name);
	wire_put(out, type->aliased != NULL);
	wire_put(out, source);
	if (type->aliased)
		return;
	while (kind + 1 < COUNT_OF(kinds) && kinds[kind] != type->kind)
		kind++;
	wire_put(out, kind);
	wire_put(out, type->kind == TYPE_ARRAY ? type->length : type->size);
	wire_put(out, type->alignment);
	wire_put(out, type->is_signed | type->user_word_size);
	wire_put(out, type->enumerator_count);
	for (size_t i = 0; i < type->enumerator_count; i++) {
		wire_put_text(out, type->enumerators[i].name ?: "");
		wire_put_signed(out, type->enumerators[i].value);
	}
}

uint64_t type_writer_add(struct type_writer *writer, const struct type *type)
{
	for (size_t number = 0; number < FIXED_TYPES; number++)
		if (type == fixed_type(number))
			return number;
	writer->numbers.value_size = sizeof(uint64_t);

	uint64_t *number = table_insert(&writer->numbers, &type, sizeof(type), NULL);

	if (!*number) {
		put_outline(&writer->outlines, type,
			    type_writer_add(writer, type->aliased ?: type->target));
		*number = FIXED_TYPES + writer->all.count;
		vec_push(&writer->all, type);
	}
	return *number;
}

static void put_members(struct type_writer *writer, const struct type *record, struct table *seen,
			struct strbuf *out)
{
	size_t count;

	if (!record || !is_first_visit(seen, record))
		return;

	const struct member *members = type_members(record, &count);

	for (size_t i = 0; i < count; i++)
		put_members(writer, record_in(members[i].type), seen, out);
	wire_put(out, type_writer_add(writer, record));
	wire_put(out, count);
	for (size_t i = 0; i < count; i++) {
		wire_put_text(out, members[i].name);
		wire_put(out, type_writer_add(writer, members[i].type));
		wire_put(out, members[i].bit_offset);
		wire_put(out, members[i].bit_width);
	}
}

void type_writer_finish(struct type_writer *writer, struct strbuf *out)
{
	struct table seen = TABLE_OF(char);
	STRBUF(members);

	/* Members add types, and so may load a struct that was passed over. */
	for (size_t known = SIZE_MAX; known != seen.count;) {
		known = seen.count;
		for (size_t i = 0; i < writer->all.count; i++) {
			const struct type *type = writer->all.items[i];

			if (type_is_record(type) && !type->aliased && !type->load_members)
				put_members(writer, type, &seen, &members);
		}
	}
	wire_put(&members, 0);
	wire_put(out, writer->all.count);
	strbuf_add(out, strbuf_text(&writer->outlines), writer->outlines.length);
	strbuf_add(out, members.bytes, members.length);
	table_free(&seen);
	table_free(&writer->numbers);
	vec_free(&writer->all);
	strbuf_free(&writer->outlines);
}

const struct type *type_take(struct cursor *cursor, struct type_list list)
{
	return list.types[wire_take_below(cursor, list.count)];
}

static void take_enumerators(struct cursor *cursor, struct arena *arena, struct type *type)
{
	size_t count = wire_take_count(cursor);
	struct enumerator *all = count ? arena_array(arena, struct enumerator, count) : NULL;

	for (size_t i = 0; i < count; i++) {
		all[i].name = wire_take_text(cursor);
		all[i].value = wire_take_signed(cursor);
	}
	type->enumerators = all;
	type->enumerator_count = count;
}

static bool is_possible(const struct type *type)
{
	bool is_derived = type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY ||
			  type->kind == TYPE_FUNCTION;

	if (is_derived != (type->target != NULL) || type->size > LARGEST || type->depth > DEEPEST ||
	    !powerof2(type->alignment) || type->user_word_size == 2 ||
	    !powerof2(type->user_word_size))
		return false;
	if (type_is_scalar(type))
		return type->size && type->size <= sizeof(uint64_t) && powerof2(type->size) &&
		       type->alignment;
	return type->kind == TYPE_VOID || type->kind == TYPE_FUNCTION
		       ? !type->size
		       : !type->size || type->alignment;
}

static struct type *take_outline(struct cursor *cursor, struct arena *arena,
				 struct type_list earlier)
{
	struct type *type = arena_new(arena, struct type);
	const char *name = wire_take_optional_text(cursor);
	bool is_typedef = wire_take_below(cursor, 2);
	const struct type *source = type_take(cursor, earlier);

	if (is_typedef) {
		cursor->has_failed |= !source;
		*type = source ? *source : type_void;
		type->name = name;
		type->aliased = source ? type_unaliased(source) : NULL;
		return type;
	}
	*type = (struct type){ .name = name, .target = source };
	type->kind = kinds[wire_take_below(cursor, COUNT_OF(kinds))];
	type->size = wire_take_below(cursor, LARGEST);
	type->alignment = wire_take_below(cursor, UINT16_MAX);

	unsigned flags = wire_take_below(cursor, 2 * sizeof(uint64_t));

	type->is_signed = flags & 1;
	type->user_word_size = flags & ~1U;
	take_enumerators(cursor, arena, type);
	if (source)
		type->depth = source->depth + 1;
	if (source && type->kind == TYPE_ARRAY) {
		type->length = type->size;
		type->size *= source->size;
	}
	cursor->has_failed |= !is_possible(type);
	return type;
}

static bool fits(const struct member *member, const struct type *record)
{
	const struct type *type = member->type;

	if (!member->name && !type_is_record(type) && !member->bit_width)
		return false;
	if (member->bit_width)
		return type->kind == TYPE_INTEGER && member->bit_width <= 8 * type->size &&
		       member->bit_offset + member->bit_width <= 8 * record->size;
	return type->kind != TYPE_VOID && type->kind != TYPE_FUNCTION &&
	       member->bit_offset + 8 * type->size <= 8 * record->size;
}

/* `nestings` has the records whose members are known, and how deep each goes. */
static void take_members(struct cursor *cursor, struct arena *arena, struct type_list list,
			 struct type *record, struct table *nestings)
{
	size_t count = wire_take_count(cursor);
	struct member *members = arena_array(arena, struct member, count);
	unsigned nesting = 0;

	for (struct member *member = members; member < members + count; member++) {
		member->name = wire_take_optional_text(cursor);
		member->type = type_take(cursor, list) ?: &type_void;
		member->bit_offset = wire_take_below(cursor, UINT64_C(8) * LARGEST);
		member->bit_width = wire_take_below(cursor, UINT8_MAX);

		const struct type *held = record_in(member->type);
		const unsigned *below = held ? table_find(nestings, &held, sizeof(held)) : NULL;

		cursor->has_failed |= !fits(member, record) || (held && !below);
		nesting = MAX(nesting, below ? *below + 1 : 0);
	}
	cursor->has_failed |= nesting > DEEPEST || !is_first_visit(nestings, record);
	*(unsigned *)table_insert(nestings, &record, sizeof(record), NULL) = nesting;
	record->members = members;
	record->member_count = count;
}

struct type_list type_list_take(struct cursor *cursor, struct arena *arena)
{
	size_t total = FIXED_TYPES + wire_take_count(cursor);
	struct type_list list = { arena_array(arena, const struct type *, total), 0 };
	struct type **own = arena_array(arena, struct type *, total);
	struct table nestings = TABLE_OF(unsigned);

	for (; list.count < FIXED_TYPES; list.count++)
		list.types[list.count] = fixed_type(list.count);
	for (; list.count < total && !cursor->has_failed; list.count++)
		list.types[list.count] = own[list.count] = take_outline(cursor, arena, list);
	for (size_t number; (number = wire_take_below(cursor, list.count));) {
		cursor->has_failed |=
			!own[number] || !type_is_record(own[number]) || own[number]->aliased;
		if (!cursor->has_failed)
			take_members(cursor, arena, list, own[number], &nestings);
	}
	table_free(&nestings);
	return list;
}
