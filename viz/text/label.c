#include "viz/text/label.h"

#include <inttypes.h>
#include <string.h>

#include "dcore/base/decimal.h"
#include "dcore/base/text.h"

/* U+FFFE and U+FFFF, which XML forbids. */
static bool is_noncharacter(const char *text, size_t length)
{
	return length >= 3 &&
	       (!memcmp(text, "\357\277\276", 3) || !memcmp(text, "\357\277\277", 3));
}

void label_text(struct strbuf *out, const char *text, size_t length)
{
	size_t start = 0;

	for (size_t i = 0; i < length; i++) {
		if (text[i] != '\\' && !is_noncharacter(text + i, length - i))
			continue;
		text_escape(out, text + start, i - start);
		strbuf_puts(out, text[i] == '\\' ? "\\\\" : "\\357");
		start = i + 1;
	}
	text_escape(out, text + start, length - start);
}

bool type_is_stack(const struct type *type)
{
	return type->kind == TYPE_STACK || type->kind == TYPE_USTACK;
}

bool type_has_kernel_frames(const struct type *type)
{
	return type->kind == TYPE_STACK || (type->kind == TYPE_SYMBOL && !type->is_user);
}

/* The addresses in a file that could not be read differ in each process, and would never add up. */
static void spell_function(struct strbuf *out, struct host *host, uint64_t address_space,
			   uint64_t address)
{
	struct symbol_name name = address_name(host, address_space, address);

	if (name.module) {
		strbuf_puts(out, name.module);
		strbuf_putc(out, '`');
	}
	if (is_place_in_file(name))
		strbuf_printf(out, "0x%" PRIx64, name.offset);
	else if (name.module || name.function)
		strbuf_puts(out, name.function ?: UNNAMED_FUNCTION);
	else
		strbuf_printf(out, "0x%" PRIx64, address);
}

static void label_stack(struct strbuf *out, struct host *host, const struct call_stack *stack)
{
	STRBUF(name);

	for (size_t i = stack->depth; i--;) {
		strbuf_truncate(&name, 0);
		spell_function(&name, host, stack->address_space, stack->frames[i]);
		label_text(out, name.bytes, name.length);
		strbuf_puts(out, i ? FRAME_SEPARATOR : "");
	}
}

void label_datum(struct strbuf *out, struct host *host, const struct datum *datum)
{
	STRBUF(name);

	if (datum->type->kind == TYPE_POINTER) {
		strbuf_printf(out, "0x%" PRIx64, datum->integer);
	} else if (datum->type->kind == TYPE_INTEGER) {
		decimal_add(out, datum->integer, datum->type->is_signed, 0);
	} else if (datum_is_text(datum)) {
		label_text(out, datum->text, strnlen(datum->text, datum->size));
	} else if (type_is_stack(datum->type)) {
		label_stack(out, host, datum->stack);
	} else if (datum->type->kind == TYPE_SYMBOL) {
		datum_spell_frame(&name, host, datum, 0);
		label_text(out, name.bytes, name.length);
	} else {
		for (size_t i = 0; i < datum->size; i++)
			strbuf_printf(out, "%02x", datum->bytes[i]);
	}
}

const char *label_innermost(const char *label)
{
	const char *separator = strrchr(label, *FRAME_SEPARATOR);

	return separator ? separator + 1 : label;
}
