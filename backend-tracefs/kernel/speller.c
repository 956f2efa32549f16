#include "backend-tracefs/kernel/speller.h"

#include <inttypes.h>

static void obstruct(struct speller *speller, const char *reason)
{
	speller->obstacle = speller->obstacle ?: reason;
}

static int64_t position_of(struct speller *speller, int64_t parameter)
{
	enum kernel_function function = speller->site.function;

	if (!function)
		return parameter;

	uint8_t form = system_function(speller->system, function)->form;

	return function_names[function].forms[form].positions[parameter] ?: parameter;
}

static void place_member(struct speller *speller, struct fetch *load, bool is_cast)
{
	const struct member_layout *layout = system_member(speller->system, load->member);

	if (!layout) {
		obstruct(speller, system_member_absence(speller->system, load->member));
	} else if (!layout->size && !is_cast) {
		obstruct(speller, arena_printf(speller->arena,
					       "%s is not a number or a pointer in this kernel",
					       member_names[load->member].title));
	} else {
		load->number += layout->offset;
		load->type = INTEGER(layout->size, layout->is_signed);
	}
	load->member = NO_MEMBER;
}

static struct fetch *resolve(struct speller *speller, const struct fetch *fetch, bool is_cast)
{
	if (fetch->op == FETCH_CAST) {
		struct fetch *inner = resolve(speller, fetch->from, true);

		inner->type = fetch->type;
		return inner;
	}

	struct fetch *copy = arena_copy(speller->arena, fetch, sizeof(*fetch));

	if (fetch->name)
		copy->name = arena_strdup(speller->arena, fetch->name);
	if (fetch->from) {
		struct fetch *address = resolve(speller, fetch->from, false);

		address->type = FETCH_UNTYPED;
		copy->from = address;
	}
	if (fetch->member)
		place_member(speller, copy, is_cast);
	if (fetch->op == FETCH_PARAMETER) {
		copy->op = FETCH_ARGUMENT;
		copy->number = position_of(speller, fetch->number);
	}
	return copy;
}

const struct fetch *speller_resolve(struct speller *speller, const struct fetch *fetch)
{
	struct fetch *resolved = resolve(speller, fetch, false);

	if (fetch_kind(resolved->type) == FETCH_UNTYPED)
		resolved->type = INTEGER(speller->system->kernel.word_size, false);
	return resolved;
}

static void require(struct speller *speller, enum kernel_feature feature)
{
	obstruct(speller, system_lacks(speller->system, feature));
}

/* All of a uprobe's loads are from its process. */
static bool enters_user_space(const struct speller *speller, const struct fetch *fetch)
{
	return fetch->op == FETCH_LOAD && fetch->space == SPACE_USER &&
	       speller->site.kind != SITE_PROGRAM;
}

static void spell_expression(struct speller *speller, struct strbuf *out,
			     const struct fetch *fetch);

/* A string's type says where it is, and an array cannot say. */
static void spell_load(struct speller *speller, struct strbuf *out, const struct fetch *load)
{
	bool is_user = enters_user_space(speller, load);
	bool is_marked =
		is_user && fetch_kind(load->type) != FETCH_STRING && !fetch_length(load->type);
	uint64_t distance = load->number < 0 ? -(uint64_t)load->number : (uint64_t)load->number;

	if (is_user)
		require(speller,
			fetch_length(load->type) ? FEATURE_USER_ARRAYS : FEATURE_FETCH_USER);
	/* It would accept the offset, and keep its low 32 bits. */
	if (load->number != (int32_t)load->number)
		obstruct(speller, "the kernel cannot add more than 2 GiB to a pointer");
	strbuf_printf(out, "%c%s%" PRIu64 "(", load->number < 0 ? '-' : '+', is_marked ? "u" : "",
		      distance);
	spell_expression(speller, out, load->from);
	strbuf_putc(out, ')');
}

static void spell_expression(struct speller *speller, struct strbuf *out, const struct fetch *fetch)
{
	switch (fetch->op) {
	case FETCH_ARGUMENT:
		require(speller, FEATURE_FETCH_ARGUMENTS);
		strbuf_printf(out, "$arg%" PRId64, fetch->number);
		break;
	case FETCH_RESULT:
		strbuf_puts(out, "$retval");
		break;
	case FETCH_REGISTER:
		strbuf_printf(out, "%%%s", fetch->name);
		break;
	case FETCH_FIELD:
		if (speller->site.kind == SITE_TRACEPOINT)
			obstruct(speller,
				 site_field_obstacle(speller->system, speller->site, fetch->name));
		strbuf_printf(out, "$%s", fetch->name);
		break;
	case FETCH_CONSTANT:
		require(speller, FEATURE_FETCH_CONSTANTS);
		strbuf_printf(out, "\\%#" PRIx64, fetch->number);
		break;
	case FETCH_VARIABLE:
		strbuf_printf(out, "@%#" PRIx64, fetch->number);
		break;
	case FETCH_TASK_NAME:
		/* An event's own field named comm would hide $comm, but none is named COMM. */
		strbuf_puts(out, speller->site.kind == SITE_TRACEPOINT ? "$COMM" : "$comm");
		break;
	case FETCH_LOAD:
		spell_load(speller, out, fetch);
		break;
	default:
		obstruct(speller, "no fetch can name an element of an event's array");
	}
}

void spell_type(struct strbuf *out, fetch_type type)
{
	static const char letters[] = {
		[FETCH_UNSIGNED] = 'u', [FETCH_SIGNED] = 's', [FETCH_BITS] = 'x'
	};

	if (fetch_kind(type) == FETCH_STRING)
		strbuf_puts(out, "string");
	else
		strbuf_printf(out, "%c%u", letters[fetch_kind(type)], 8 * fetch_width(type));
	if (fetch_length(type))
		strbuf_printf(out, "[%u]", fetch_length(type));
}

const char *speller_spell(struct speller *speller, const struct fetch *fetch)
{
	STRBUF(text);

	spell_expression(speller, &text, fetch);
	strbuf_puts(&text,
		    fetch_kind(fetch->type) == FETCH_STRING && enters_user_space(speller, fetch)
			    ? ":u"
			    : ":");
	spell_type(&text, fetch->type);
	if (fetch_length(fetch->type))
		require(speller, FEATURE_FETCH_ARRAYS);
	if (text.length > LONGEST_FETCH)
		obstruct(speller, "the chain of pointers is too long for the kernel to follow");
	return arena_strdup(speller->arena, strbuf_text(&text));
}
