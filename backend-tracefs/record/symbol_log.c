#include "backend-tracefs/record/symbol_log.h"

#include <inttypes.h>
#include <string.h>

enum {
	MOST_NAMES = 1 << 18
};

/* The kernel's code can call that of its modules, so they lie this close. */
#define REACH (UINT64_C(1) << 31)

struct logged_name {
	struct symbol_name name;
	uint64_t chunk;
	bool is_ahead;
};

void symbol_log_init(struct symbol_log *log, struct system *system)
{
	*log = (struct symbol_log){ system, .names = TABLE_OF(struct logged_name) };
}

void symbol_log_free(struct symbol_log *log)
{
	table_free(&log->names);
}

bool symbol_log_has(const struct symbol_log *log, uint64_t space, uint64_t address)
{
	const uint64_t key[] = { space, address };
	const struct logged_name *known = table_find(&log->names, key, sizeof(key));

	return known && known->chunk == log->chunk;
}

bool symbol_log_note(struct symbol_log *log, uint64_t space, uint64_t address,
		     struct symbol_name name, bool is_ahead)
{
	const uint64_t key[] = { space, address };

	if (log->names.count == MOST_NAMES)
		table_free(&log->names);

	struct logged_name *known = table_insert(&log->names, key, sizeof(key), NULL);
	bool is_news = known->name.module != name.module || known->name.function != name.function ||
		       known->name.offset != name.offset;

	/*
	 * Every chunk names what its firings hold. To name that again whenever an aggregation is
	 * printed would fill a ring with the names of firings that it no longer has.
	 */
	is_news |= known->chunk != log->chunk && (is_ahead || !known->is_ahead) &&
		   (name.module || name.function);
	if (is_news || is_ahead)
		*known = (struct logged_name){ name, log->chunk, is_ahead };
	log->needs_kallsyms |= !space && name.function;
	return is_news;
}

bool symbol_log_see(struct symbol_log *log, uint64_t value)
{
	if (!log->has_sought_text) {
		const struct kernel_symbol *start =
			kernel_symbols_find(system_symbols(log->system), NULL, "_stext");

		log->text = start ? start->address : 0;
		log->has_sought_text = true;
	}

	bool is_near = log->text && value - log->text + REACH < 2 * REACH;

	log->needs_kallsyms |= is_near;
	return is_near;
}

void symbol_log_list(const struct symbol_log *log, struct strbuf *out)
{
	const struct kernel_symbol *symbol;

	for (size_t i = 0;
	     log->needs_kallsyms && (symbol = kernel_symbols_get(system_symbols(log->system), i));
	     i++) {
		strbuf_printf(out, "%016" PRIx64 " %c %s", symbol->address,
			      symbol->is_code ? 't' : 'd', symbol->name);
		if (strcmp(symbol->module, "vmlinux") != 0)
			strbuf_printf(out, "\t[%s]", symbol->module);
		strbuf_putc(out, '\n');
	}
}
