#include "dcore/format/datum.h"

#include <inttypes.h>

#include "dcore/base/text.h"

const struct type datum_text_type = { .kind = TYPE_STRING, .name = "string" };

bool datum_is_text(const struct datum *datum)
{
	size_t end = 0;

	if (!type_is_byte_array(datum->type))
		return datum->type->kind == TYPE_STRING || type_is_char_array(datum->type);
	while (end < datum->size && text_is_printable(datum->bytes[end]))
		end++;
	for (size_t i = end; i < datum->size; i++)
		if (datum->bytes[i])
			return false;
	return end > 0;
}

struct symbol_name address_name(struct host *host, uint64_t address_space, uint64_t address)
{
	if (address == FRAME_CUT)
		return (struct symbol_name){ .function = "..." };
	return host->name_address(host, address_space, address);
}

bool is_place_in_file(struct symbol_name name)
{
	return name.module && !name.function && name.offset;
}

void address_spell(struct strbuf *out, struct host *host, uint64_t address_space, uint64_t address,
		   enum symbol_style style)
{
	struct symbol_name name = address_name(host, address_space, address);

	if (name.module) {
		strbuf_puts(out, name.module);
		if (style == SYMBOL_MODULE)
			return;
		strbuf_putc(out, '`');
	}
	if (!name.function || style == SYMBOL_MODULE) {
		strbuf_printf(out, "0x%" PRIx64, is_place_in_file(name) ? name.offset : address);
		return;
	}
	strbuf_puts(out, name.function);
	if (name.offset && style == SYMBOL_ADDRESS)
		strbuf_printf(out, "+0x%" PRIx64, name.offset);
}

void datum_spell_frame(struct strbuf *out, struct host *host, const struct datum *datum,
		       size_t frame)
{
	bool is_symbol = datum->type->kind == TYPE_SYMBOL;
	/* A variable that was never given a symbol has no frame. */
	uint64_t address = frame < datum->stack->depth ? datum->stack->frames[frame] : 0;

	address_spell(out, host, datum->stack->address_space, address,
		      is_symbol ? datum->type->symbol_style : SYMBOL_ADDRESS);
}
