#include "dcore/types/type.h"

#include <inttypes.h>

const struct type type_void = { .kind = TYPE_VOID, .name = "void" };

#define INTEGER(spelling, bytes, sign)                                                           \
	{                                                                                        \
		.kind = TYPE_INTEGER, .name = (spelling), .size = (bytes), .alignment = (bytes), \
		.is_signed = (sign)                                                              \
	}

const struct type *type_integer(unsigned size, bool is_signed)
{
	static const struct type integers[][2] = {
		{ INTEGER("unsigned char", 1, false), INTEGER("char", 1, true) },
		{ INTEGER("unsigned short", 2, false), INTEGER("short", 2, true) },
		{ INTEGER("unsigned int", 4, false), INTEGER("int", 4, true) },
		{ INTEGER("unsigned long", 8, false), INTEGER("long", 8, true) },
	};

	return &integers[__builtin_ctz(size)][is_signed];
}

const struct type *type_long(unsigned word_size, bool is_signed)
{
	static const struct type narrow[] = { INTEGER("unsigned long", 4, false),
					      INTEGER("long", 4, true) };

	return word_size == 4 ? &narrow[is_signed] : type_integer(word_size, is_signed);
}

const struct type *type_pointer_to(struct arena *arena, const struct type *target,
				   unsigned word_size)
{
	struct type *pointer = arena_new(arena, struct type);

	word_size = target->user_word_size ?: word_size;
	*pointer = (struct type){ .kind = TYPE_POINTER,
				  .user_word_size = target->user_word_size,
				  .size = word_size,
				  .alignment = word_size,
				  .target = target,
				  .depth = target->depth + 1 };
	return pointer;
}

const struct type *type_array_of(struct arena *arena, const struct type *element, uint64_t length)
{
	struct type *array = arena_new(arena, struct type);

	*array = (struct type){ .kind = TYPE_ARRAY,
				.user_word_size = element->user_word_size,
				.size = element->size * length,
				.alignment = element->alignment,
				.target = element,
				.length = length,
				.depth = element->depth + 1 };
	return array;
}

const struct type *type_of_bit_field(struct arena *arena, const struct type *declared)
{
	bool is_signed = !declared->enumerator_count;

	for (size_t i = 0; i < declared->enumerator_count; i++)
		is_signed |= declared->enumerators[i].value < 0;
	if (is_signed || !declared->is_signed)
		return declared;

	struct type *type = arena_copy(arena, type_unaliased(declared), sizeof(*type));

	type->is_signed = false;
	return type;
}

const struct member *type_members(const struct type *type, size_t *count)
{
	/* Only a type that its maker left writable has a loader. */
	struct type *owner = (struct type *)type_unaliased(type);
	void (*load)(struct type *) = owner->load_members;

	if (load) {
		owner->load_members = NULL;
		load(owner);
	}
	*count = owner->member_count;
	return owner->members;
}

static bool is_derived(const struct type *type)
{
	return !type->name && type->target;
}

static bool needs_parentheses(const struct type *type)
{
	return type->kind == TYPE_POINTER && is_derived(type->target) &&
	       type->target->kind != TYPE_POINTER;
}

static const char *base_name(const struct type *type)
{
	if (type->name)
		return type->name;
	switch (type->kind) {
	case TYPE_STRUCT:
		return "struct";
	case TYPE_UNION:
		return "union";
	default:
		return type->enumerators ? "enum" : "?";
	}
}

/* C writes a derived type around the place where a name would stand: this is the left half. */
static void spell_prefix(struct strbuf *out, const struct type *type)
{
	if (!is_derived(type)) {
		strbuf_puts(out, base_name(type));
		return;
	}
	spell_prefix(out, type->target);
	if (!is_derived(type->target))
		strbuf_putc(out, ' ');
	if (type->kind == TYPE_POINTER)
		strbuf_puts(out, needs_parentheses(type) ? "(*" : "*");
}

void type_spell(struct strbuf *out, const struct type *type)
{
	spell_prefix(out, type);
	for (; is_derived(type); type = type->target) {
		if (type->kind == TYPE_ARRAY)
			strbuf_printf(out, "[%" PRIu64 "]", type->length);
		else if (type->kind == TYPE_FUNCTION)
			strbuf_puts(out, "()");
		else if (needs_parentheses(type))
			strbuf_putc(out, ')');
	}
}
