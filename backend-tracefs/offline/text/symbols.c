#include "backend-tracefs/offline/text/symbols.h"

#include <inttypes.h>

#include "backend-tracefs/offline/input/recording.h"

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
	strbuf_printf(&symbols->kallsyms, "%016" PRIx64 " t %.*s\n", number * SYMBOL_ROOM,
		      SPAN_ARGS(line));
	return number * SYMBOL_ROOM;
}

/* What kallsyms would take for the end of the word becomes an underscore. */
static void add_word(struct strbuf *line, struct span word)
{
	char *copy = strbuf_extend(line, span_length(word));

	for (const char *at = word.at; at < word.end; at++)
		*copy++ = (unsigned char)*at <= ' ' || *at == '[' || *at == ']' ? '_' : *at;
}

uint64_t text_symbols_place(struct text_symbols *symbols, struct span name, struct span module,
			    uint64_t offset)
{
	struct strbuf *line = &symbols->line;
	bool is_new;

	strbuf_truncate(line, 0);
	add_word(line, name);
	if (!span_is_empty(module)) {
		strbuf_puts(line, "\t[");
		add_word(line, module);
		strbuf_putc(line, ']');
	}

	uint64_t *start = table_insert(&symbols->addresses, line->bytes, line->length, &is_new);

	if (is_new)
		*start = add_symbol(symbols, symbols->addresses.count, span_of(line->bytes));
	return *start + (offset < SYMBOL_ROOM ? offset : 0);
}

static uint64_t find_address(struct text_symbols *symbols, struct span text)
{
	text = span_trim(text);

	struct span word = span_take_until(&text, ' '), module = span_take_until(&text, ' ');
	uint64_t address, offset = 0;

	if (parse_address(word, &address))
		return address;

	struct span name = span_take_until(&word, '+');

	if (span_is_empty(name))
		return 0;
	span_take_number(&word, 16, &offset);
	if (!span_take(&module, "["))
		module.end = module.at;
	span_drop_suffix(&module, "]");
	return text_symbols_place(symbols, name, module, offset);
}

/* Every marker has the same one. */
uint64_t text_symbols_address(struct text_symbols *symbols, struct span text)
{
	struct strbuf *last = &symbols->last_text;

	if (!last->length ||
	    !span_is_same(text, (struct span){ last->bytes, last->bytes + last->length })) {
		symbols->last_address = find_address(symbols, text);
		strbuf_truncate(last, 0);
		strbuf_add(last, text.at, span_length(text));
	}
	return symbols->last_address;
}

void text_symbols_finish(struct text_symbols *symbols)
{
	if (symbols->addresses.count)
		add_symbol(symbols, symbols->addresses.count + 1, span_of("unknown"));
}

void text_symbols_free(struct text_symbols *symbols)
{
	table_free(&symbols->addresses);
	strbuf_free(&symbols->kallsyms);
	strbuf_free(&symbols->line);
	strbuf_free(&symbols->last_text);
}
