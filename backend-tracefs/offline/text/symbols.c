#include "backend-tracefs/offline/text/symbols.h"

#include <inttypes.h>

enum {
	FUNCTION_ROOM = 1 << 20
};

static bool parse_address(struct span word, uint64_t *address)
{
	span_take(&word, "<");
	span_drop_suffix(&word, ">");

	bool looks_like_one =
		span_starts_with(word, "0") || span_length(word) == 8 || span_length(word) == 16;

	return looks_like_one && span_take_number(&word, 16, address) && span_is_empty(word);
}

static uint64_t add_symbol(struct text_symbols *symbols, uint64_t number, struct span line)
{
	strbuf_printf(&symbols->kallsyms, "%016" PRIx64 " t %.*s\n", number * FUNCTION_ROOM,
		      SPAN_ARGS(line));
	return number * FUNCTION_ROOM;
}

uint64_t text_symbols_address(struct text_symbols *symbols, struct span text)
{
	text = span_trim(text);

	struct span word = span_take_until(&text, ' '), module = span_take_until(&text, ' ');
	uint64_t address, offset = 0;
	STRBUF(line);
	bool is_new;

	if (parse_address(word, &address))
		return address;

	struct span name = span_take_until(&word, '+');

	if (span_is_empty(name))
		return 0;
	span_take_number(&word, 16, &offset);
	strbuf_add(&line, name.at, span_length(name));
	if (span_starts_with(module, "["))
		strbuf_printf(&line, "\t%.*s", SPAN_ARGS(module));

	uint64_t *start = table_insert(&symbols->addresses, line.bytes, line.length, &is_new);

	if (is_new)
		*start = add_symbol(symbols, symbols->addresses.count, span_of(line.bytes));
	return *start + (offset < FUNCTION_ROOM ? offset : 0);
}

void text_symbols_finish(struct text_symbols *symbols)
{
	if (symbols->addresses.count)
		add_symbol(symbols, symbols->addresses.count + 1, span_of("unknown"));
}
