#include "backend-tracefs/providers/field_types.h"

#include <fnmatch.h>

#include "dcore/base/text.h"

static const struct {
	const char *pattern;
	unsigned size;
	bool is_signed;
} declared_integers[] = {
	{ "int", 4, true },	  { "pid_t", 4, true },		{ "clockid_t", 4, true },
	{ "timer_t", 4, true },	  { "mqd_t", 4, true },		{ "key*_t", 4, true },
	{ "*s32", 4, true },	  { "rwf_t", 4, true },		{ "enum *", 4, true },
	{ "unsigned", 4, false }, { "unsigned int", 4, false }, { "[ugq]id_t", 4, false },
	{ "*u32", 4, false },	  { "uint32_t", 4, false },	{ "umode_t", 2, false },
	{ "long", 0, true },	  { "*off_t", 0, true },	{ "ssize_t", 0, true },
};

static const char *unqualified(const char *c_type)
{
	return c_type + (text_starts_with(c_type, "const ") ? strlen("const ") : 0);
}

/* Only names that D knows without the kernel's types. */
static const char *pointer_type_name(struct arena *arena, const char *c_type)
{
	const char *star = strchr(c_type, '*');

	if (strchr(star + 1, '*') || strchr(c_type, '('))
		return text_starts_with(c_type, "char ") ? "char **" : "void *";
	if (text_starts_with(c_type, "char "))
		return "char *";
	if (text_starts_with(c_type, "struct "))
		return arena_printf(arena, "struct %.*s *", (int)strcspn(c_type + 7, " *"),
				    c_type + 7);
	return "void *";
}

struct probe_argument field_argument(struct arena *arena, const struct event_field *field,
				     unsigned slot, unsigned word_size)
{
	struct probe_argument argument = { .name = field->name, .slot = slot };
	bool has_fixed_length = field->storage == FIELD_ARRAY && field->size;

	if (field->is_text) {
		argument.type_name = "string";
	} else if (field->storage != FIELD_SCALAR) {
		/* Another byte order's elements could not be read as they lie. */
		unsigned size = field->is_swapped ? 1 : field->element_size;
		const struct type *element = type_integer(size, field->is_signed);

		argument.type = has_fixed_length ? type_array_of(arena, element, field->size / size)
						 : type_pointer_to(arena, element, word_size);
	} else if (strchr(field->c_type, '*')) {
		argument.type_name = pointer_type_name(arena, unqualified(field->c_type));
	} else {
		argument.type = type_integer(field->size, field->is_signed);
	}
	return argument;
}

struct probe_argument syscall_field_argument(struct arena *arena, const struct event_field *field,
					     unsigned slot, unsigned word_size)
{
	struct event_field declared = *field;

	for (size_t i = 0; i < COUNT_OF(declared_integers); i++) {
		if (fnmatch(declared_integers[i].pattern, unqualified(field->c_type), 0))
			continue;
		declared.is_signed = declared_integers[i].is_signed;
		declared.size = declared_integers[i].size ? declared_integers[i].size : field->size;
	}
	return field_argument(arena, &declared, slot, word_size);
}
