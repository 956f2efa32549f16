/* print_layout.c - print(): a value with its type and member names. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "dcore/base/text.h"
#include "dcore/output/layout.h"

enum {
	MARGIN = 44,
	LINES_FOR_A_BYTE = 64 /* nested unions show the same bytes again, exponentially often */
};

struct walk {
	struct strbuf *out;
	const uint8_t *bytes;
	size_t size;
	size_t limit;	  /* printsize: a member that starts past it is cut off */
	bool omits_zeros; /* as Oracle's DTrace does through a pointer: kernel structs are large */
	bool is_cut;
	size_t lines;
	size_t content_end; /* in `out`, before the braces that have closed since */
};

static void add_member(struct walk *walk, const struct member *member, int depth);

static size_t recorded_part(const struct walk *walk, size_t offset, size_t size)
{
	return MIN(size, walk->size - offset);
}

static int64_t scalar_of(const struct walk *walk, const struct member *member)
{
	unsigned width = member->bit_width ?: 8 * member->type->size;
	unsigned shift = member->bit_offset % 8, unused = 64 - width;
	size_t offset = member->bit_offset / 8;
	uint64_t words[2] = { 0 };

	memcpy(words, walk->bytes + offset, recorded_part(walk, offset, (shift + width + 7) / 8));

	uint64_t raised = (words[0] >> shift | words[1] << 1 << (63 - shift)) << unused;

	return member->type->is_signed ? (int64_t)raised >> unused : (int64_t)(raised >> unused);
}

static bool is_zero(const struct walk *walk, const struct member *member)
{
	size_t offset = member->bit_offset / 8;

	if (type_is_scalar(member->type))
		return !scalar_of(walk, member);
	for (size_t i = 0; i < recorded_part(walk, offset, member->type->size); i++)
		if (walk->bytes[offset + i])
			return false;
	return true;
}

static void add_scalar(struct strbuf *out, const struct type *type, int64_t value)
{
	for (size_t i = 0; i < type->enumerator_count; i++) {
		if (type->enumerators[i].value == value) {
			strbuf_puts(out, type->enumerators[i].name);
			return;
		}
	}
	if (type->kind == TYPE_POINTER)
		strbuf_printf(out, "0x%" PRIx64, value);
	else if (type->name && !strcmp(type->name, "char") && text_is_printable(value))
		strbuf_printf(out, "'%c'", (char)value);
	else if (type->is_signed)
		strbuf_printf(out, "%" PRId64, value);
	else
		strbuf_printf(out, "%" PRIu64, value);
}

static void add_quoted(struct strbuf *out, const char *text, size_t limit)
{
	strbuf_putc(out, '"');
	text_escape(out, text, strnlen(text, limit));
	strbuf_putc(out, '"');
}

static void add_elements(struct walk *walk, const struct member *array, int depth)
{
	const struct type *type = array->type->target;
	bool is_text = type_is_char_array(array->type) && !type_is_byte_array(array->type);

	for (uint64_t i = 0; type->size && i < array->type->length && !walk->is_cut; i++) {
		struct member element = { .type = type,
					  .bit_offset = array->bit_offset + 8 * i * type->size };

		if (is_text && is_zero(walk, &element))
			return;
		add_member(walk, &element, depth);
	}
}

static void add_members(struct walk *walk, const struct member *whole, int depth)
{
	size_t count;
	const struct member *members = type_members(whole->type, &count);

	for (size_t i = 0; i < count && !walk->is_cut; i++) {
		struct member member = members[i];

		member.bit_offset += whole->bit_offset;

		bool is_omitted = walk->omits_zeros && member.bit_offset / 8 < walk->limit &&
				  is_zero(walk, &member);

		if (member.type->size && !is_omitted)
			add_member(walk, &member, depth);
	}
}

static void add_type_name(struct strbuf *out, const struct type *type)
{
	strbuf_putc(out, '(');
	/* The kernel's and a program's have a word in place of the tag. */
	if (type_is_record(type) && type->name && strstr(type->name, "(anonymous)"))
		strbuf_puts(out, type->kind == TYPE_UNION ? "union" : "struct");
	else
		type_spell(out, type);
	strbuf_putc(out, ')');
}

static void add_value(struct walk *walk, const struct member *member, int depth)
{
	const struct type *type = member->type;
	size_t offset = member->bit_offset / 8;

	add_type_name(walk->out, type);
	if (type_is_scalar(type)) {
		add_scalar(walk->out, type, scalar_of(walk, member));
	} else if (type->kind == TYPE_STRING) {
		add_quoted(walk->out, (const char *)walk->bytes + offset,
			   recorded_part(walk, offset, depth ? type->size : walk->size));
	} else if (type->kind == TYPE_ARRAY) {
		strbuf_puts(walk->out, " [\n");
		walk->content_end = walk->out->length;
		add_elements(walk, member, depth + 1);
		strbuf_printf(walk->out, "%*s]", MARGIN + depth, "");
	} else if (type_is_record(type)) {
		strbuf_puts(walk->out, " {\n");
		walk->content_end = walk->out->length;
		add_members(walk, member, depth + 1);
		strbuf_printf(walk->out, "%*s}", MARGIN + depth, "");
	} else {
		layout_memory(walk->out, walk->bytes + offset,
			      recorded_part(walk, offset, type->size));
	}
}

/* DTrace marks the cut straight after the last value, ahead of any closing braces. */
static void mark_cut(struct walk *walk, int depth)
{
	autofree char *braces = xstrdup(strbuf_text(walk->out) + walk->content_end);

	strbuf_truncate(walk->out, walk->content_end);
	strbuf_printf(walk->out, "%*s...\n%s", MARGIN + depth, "", braces);
	walk->is_cut = true;
}

static void add_member(struct walk *walk, const struct member *member, int depth)
{
	if (member->bit_offset / 8 >= walk->limit ||
	    walk->lines++ / LINES_FOR_A_BYTE >= walk->limit) {
		mark_cut(walk, depth);
		return;
	}
	strbuf_repeat(walk->out, ' ', MARGIN + depth);
	if (member->name) {
		strbuf_putc(walk->out, '.');
		text_escape(walk->out, member->name, strlen(member->name));
		strbuf_puts(walk->out, " = ");
	}
	add_value(walk, member, depth);
	strbuf_puts(walk->out, depth ? ",\n" : "\n");
	if (!type_is_record(member->type))
		walk->content_end = walk->out->length;
}

void layout_print(struct renderer *renderer, const struct datum *value, const struct datum *pointer)
{
	bool is_scalar = type_is_scalar(value->type);
	struct walk walk = {
		.out = &renderer->out,
		.omits_zeros = pointer != NULL,
		.bytes = is_scalar ? (const uint8_t *)&value->integer : value->bytes,
		.size = is_scalar ? sizeof(value->integer) : value->size,
		.limit = renderer->options->printsize,
	};

	if (type_has_frames(value->type)) {
		layout_trace(renderer, value);
		return;
	}
	if (pointer)
		strbuf_printf(walk.out, "0x%" PRIx64 " = *", pointer->integer);
	if (pointer || !renderer->options->quiet)
		strbuf_putc(walk.out, '\n');
	walk.content_end = walk.out->length;
	add_member(&walk, &(struct member){ .type = value->type }, 0);
}
