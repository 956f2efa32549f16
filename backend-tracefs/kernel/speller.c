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

	const struct function_form *form =
		&function_names[function].forms[system_function(speller->system, function)->form];
	int64_t moved = parameter <= MOST_PARAMETERS ? form->positions[parameter] : 0;
	int64_t position = moved ?: parameter, words = 0;

	if (speller->system->kernel.word_size == sizeof(uint64_t))
		return position;
	/* Arm passes 64 bits in two words, the first of them even. */
	for (int64_t i = 1; i < position; i++)
		words += form->wide >> i & 1 ? 2 + words % 2 : 1;
	return 1 + words + (form->wide >> position & 1 ? words % 2 : 0);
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
	else if (resolved->type == SIGNED_WORD)
		resolved->type = INTEGER(speller->system->kernel.word_size, true);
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

/* A kernel with no constants can still load from an address. */
static bool is_at_variable(const struct speller *speller, const struct fetch *load)
{
	return load->from->op == FETCH_CONSTANT &&
	       system_lacks(speller->system, FEATURE_FETCH_CONSTANTS);
}

/* An array cannot. */
static bool asks_for_user_space(const struct speller *speller, const struct fetch *fetch)
{
	return enters_user_space(speller, fetch) && !fetch_length(fetch->type) &&
	       system_has(speller->system, FEATURE_FETCH_USER) && !is_at_variable(speller, fetch);
}

static void spell_expression(struct speller *speller, struct strbuf *out,
			     const struct fetch *fetch);

/* A string's type says where it is. */
static void spell_load(struct speller *speller, struct strbuf *out, const struct fetch *load)
{
	bool is_marked =
		asks_for_user_space(speller, load) && fetch_kind(load->type) != FETCH_STRING;
	uint64_t distance = load->number < 0 ? -(uint64_t)load->number : (uint64_t)load->number;

	if (enters_user_space(speller, load) && !asks_for_user_space(speller, load))
		require(speller, FEATURE_USER_LOADS);
	if (is_at_variable(speller, load)) {
		spell_expression(speller, out,
				 FETCH(FETCH_VARIABLE,
				       .number = (uint64_t)load->from->number + load->number));
		return;
	}
	/* It would accept the offset, and keep its low 32 bits. */
	if (load->number != (int32_t)load->number)
		obstruct(speller, "the kernel cannot add more than 2 GiB to a pointer");
	strbuf_printf(out, "%c%s%" PRIu64 "(", load->number < 0 ? '-' : '+', is_marked ? "u" : "",
		      distance);
	spell_expression(speller, out, load->from);
	strbuf_putc(out, ')');
}

static void spell_argument(struct speller *speller, struct strbuf *out, int64_t position)
{
	const struct arch *arch = system_arch(speller->system);
	int64_t count = 0;

	while (arch && arch->argument_registers[count])
		count++;
	/* On Arm $argN stops at the registers.
	 */
	if (!count || (speller->system->kernel.word_size == sizeof(uint64_t) &&
		       system_has(speller->system, FEATURE_FETCH_ARGUMENTS))) {
		require(speller, FEATURE_FETCH_ARGUMENTS);
		strbuf_printf(out, "$arg%" PRId64, position);
	} else if (position <= count) {
		strbuf_printf(out, "%%%s", arch->argument_registers[position - 1]);
	} else {
		/* Without a link register, the return address comes first. */
		strbuf_printf(out, "+%" PRId64 "(%%sp)",
			      (position - count - !!arch->link_register) *
				      speller->system->kernel.word_size);
	}
}

static void spell_expression(struct speller *speller, struct strbuf *out, const struct fetch *fetch)
{
	uint64_t word = scalar_narrow(fetch->number, speller->system->kernel.word_size, false);

	switch (fetch->op) {
	case FETCH_ARGUMENT:
		spell_argument(speller, out, fetch->number);
		break;
	case FETCH_RESULT:
		strbuf_puts(out, "$retval");
		break;
	case FETCH_REGISTER:
		if (speller->site.kind == SITE_TRACEPOINT)
			obstruct(speller, "on this processor it is in a register, which only a "
					  "kprobe can read");
		strbuf_printf(out, "%%%s", fetch->name);
		break;
	case FETCH_FIELD:
		if (speller->site.kind == SITE_TRACEPOINT)
			obstruct(speller,
				 site_field_obstacle(speller->system, speller->site, fetch->name));
		if (fetch_width(fetch->type) > speller->system->kernel.word_size)
			obstruct(speller, "a 32-bit kernel's event probes cut a field to 32 bits");
		strbuf_printf(out, "$%s", fetch->name);
		break;
	case FETCH_CONSTANT:
		require(speller, FEATURE_FETCH_CONSTANTS);
		strbuf_printf(out, "\\%#" PRIx64, word);
		break;
	case FETCH_VARIABLE:
		strbuf_printf(out, "@%#" PRIx64, word);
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
	else if (fetch_kind(type) == FETCH_LOWER_HALF)
		strbuf_puts(out, "b32@0/64");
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
		    fetch_kind(fetch->type) == FETCH_STRING && asks_for_user_space(speller, fetch)
			    ? ":u"
			    : ":");
	spell_type(&text, fetch->type);
	if (fetch_length(fetch->type))
		require(speller, FEATURE_FETCH_ARRAYS);
	if (text.length > LONGEST_FETCH)
		obstruct(speller, "the chain of pointers is too long for the kernel to follow");
	return arena_strdup(speller->arena, strbuf_text(&text));
}
