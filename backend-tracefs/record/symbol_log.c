#include "backend-tracefs/record/symbol_log.h"

#include <inttypes.h>
#include <string.h>

enum {
	MOST_NAMES = 1 << 18
};

/* The kernel's code can call that of its modules, so they lie this close. */
#define REACH (UINT64_C(1) << 31)

void symbol_log_init(struct symbol_log *log, struct system *system)
{
	*log = (struct symbol_log){ system, .names = TABLE_OF(struct symbol_name) };
}

void symbol_log_free(struct symbol_log *log)
{
	table_free(&log->names);
}

bool symbol_log_has(const struct symbol_log *log, uint64_t space, uint64_t address)
{
	const uint64_t key[] = { space, address };

	return table_find(&log->names, key, sizeof(key));
}

bool symbol_log_note(struct symbol_log *log, uint64_t space, uint64_t address,
		     struct symbol_name name)
{
	const uint64_t key[] = { space, address };

	if (log->names.count == MOST_NAMES)
		table_free(&log->names);

	struct symbol_name *known = table_insert(&log->names, key, sizeof(key), NULL);
	bool is_news = known->module != name.module || known->function != name.function ||
		       known->offset != name.offset;

	*known = name;
	log->needs_kallsyms |= !space && name.function;
	return is_news;
}

void symbol_log_see(struct symbol_log *log, uint64_t value)
{
	if (!log->has_sought_text) {
		const struct kernel_symbol *start =
			kernel_symbols_find(system_symbols(log->system), NULL, "_stext");

		log->text = start ? start->address : 0;
		log->has_sought_text = true;
	}
	log->needs_kallsyms |= log->text && value - log->text + REACH < 2 * REACH;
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
