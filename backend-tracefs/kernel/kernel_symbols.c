#include "backend-tracefs/kernel/kernel_symbols.h"

#include <string.h>

#include "dcore/base/arena.h"
#include "dcore/base/text.h"
#include "dcore/base/vec.h"

/* kallsyms gives no sizes. An address further than this past a symbol is in something else. */
enum {
	LARGEST_SYMBOL = 1 << 20
};

struct listed_symbol {
	struct kernel_symbol symbol;
	size_t line;
};

struct kernel_symbols {
	FILE *unread;
	struct arena arena;
	VEC(struct listed_symbol *) all;
	const char *module; /* of the last line */
	bool is_sorted;
};

struct kernel_symbols *kernel_symbols_create(FILE *kallsyms)
{
	struct kernel_symbols *symbols = xcalloc(1, sizeof(*symbols));

	symbols->unread = kallsyms;
	symbols->module = "";
	return symbols;
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
	if (!symbols)
		return;
	if (symbols->unread)
		fclose(symbols->unread);
	vec_free(&symbols->all);
	arena_free(&symbols->arena);
	free(symbols);
}

/* "ffffffffc0001000 t name\t[module]" */
static void add_line(struct kernel_symbols *symbols, char *line)
{
	char *rest;
	uint64_t address = strtoull(line, &rest, 16);
	const char *type = strtok_r(rest, " ", &rest);
	const char *name = strtok_r(NULL, " \t\n", &rest);
	const char *module = strtok_r(NULL, " \t\n[]", &rest);

	if (!type || !name)
		return;
	module = module ? module : "vmlinux";
	if (strcmp(module, symbols->module) != 0)
		symbols->module = arena_strdup(&symbols->arena, module);

	struct listed_symbol *listed = arena_new(&symbols->arena, struct listed_symbol);

	listed->line = symbols->all.count;
	listed->symbol = (struct kernel_symbol){ address, arena_strdup(&symbols->arena, name),
						 symbols->module, strchr("tTwW", *type) };
	vec_push(&symbols->all, listed);
}

static bool read_line(struct kernel_symbols *symbols)
{
	char line[1024];

	if (!symbols->unread || !fgets(line, sizeof(line), symbols->unread))
		return false;
	add_line(symbols, line);
	return true;
}

const struct kernel_symbol *kernel_symbols_get(struct kernel_symbols *symbols, size_t index)
{
	while (index >= symbols->all.count)
		if (!read_line(symbols))
			return NULL;
	return &symbols->all.items[index]->symbol;
}

const struct kernel_symbol *kernel_symbols_find(struct kernel_symbols *symbols, const char *module,
						const char *name)
{
	const struct kernel_symbol *symbol;

	for (size_t i = 0; (symbol = kernel_symbols_get(symbols, i)); i++)
		if (!strcmp(symbol->name, name) && (!module || !strcmp(symbol->module, module)))
			break;
	return symbol;
}

static bool is_whole_copy(const char *suffix)
{
	return (text_starts_with(suffix, ".isra.") || text_starts_with(suffix, ".constprop.")) &&
	       !strstr(suffix, ".cold");
}

const struct kernel_symbol *kernel_symbols_find_function(struct kernel_symbols *symbols,
							 const char *name)
{
	const struct kernel_symbol *symbol;
	size_t length = strlen(name);

	for (size_t i = 0; (symbol = kernel_symbols_get(symbols, i)); i++)
		if (symbol->is_code && !strncmp(symbol->name, name, length) &&
		    (!symbol->name[length] || is_whole_copy(symbol->name + length)))
			break;
	return symbol;
}

/* Of several names for one address, the kernel lists its favourite first. That one sorts last. */
static int compare_symbols(const void *left, const void *right)
{
	const struct listed_symbol *a = *(struct listed_symbol *const *)left;
	const struct listed_symbol *b = *(struct listed_symbol *const *)right;

	if (a->symbol.address != b->symbol.address)
		return a->symbol.address < b->symbol.address ? -1 : 1;
	return a->line < b->line ? 1 : -1;
}

const struct kernel_symbol *kernel_symbols_at(struct kernel_symbols *symbols, uint64_t address)
{
	if (!symbols->is_sorted) {
		while (read_line(symbols))
			continue;
		if (symbols->all.count)
			qsort(symbols->all.items, symbols->all.count, sizeof(*symbols->all.items),
			      compare_symbols);
		symbols->is_sorted = true;
	}

	size_t low = 0, high = symbols->all.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols->all.items[middle]->symbol.address <= address)
			low = middle + 1;
		else
			high = middle;
	}

	const struct kernel_symbol *symbol = low ? &symbols->all.items[low - 1]->symbol : NULL;

	if (!symbol || symbol->address < LOWEST_KERNEL_ADDRESS ||
	    address - symbol->address > LARGEST_SYMBOL)
		return NULL;
	return symbol;
}
