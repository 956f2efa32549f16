#include "backend-tracefs/kernel/kernel_symbols.h"

#include <string.h>

#include "backend-tracefs/kernel/name_index.h"
#include "dcore/base/arena.h"
#include "dcore/base/text.h"

enum {
	/* kallsyms gives no sizes. An address further past a symbol is in something else. */
	LARGEST_SYMBOL = 1 << 20,
	LONGEST_LINE = 1024,
	READ_SIZE = 4096 /* the most that the kernel gives at once */
};

struct kernel_symbols {
	FILE *unread;
	char buffer[READ_SIZE];
	struct arena arena;
	VEC(struct kernel_symbol *) listed;
	struct name_index by_stem;
	VEC(struct kernel_symbol *) by_address;
	const char *module; /* of the last line */
	bool is_past_text;
	struct symbol_memo *memo;
};

typedef struct symbol_answer symbol_search(struct kernel_symbols *symbols, const char *module,
					   const char *name);

struct kernel_symbols *kernel_symbols_create(FILE *kallsyms)
{
	struct kernel_symbols *symbols = xcalloc(1, sizeof(*symbols));

	if (kallsyms)
		setvbuf(kallsyms, symbols->buffer, _IOFBF, sizeof(symbols->buffer));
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
	if (symbols->memo)
		symbols->memo->free(symbols->memo);
	vec_free(&symbols->listed);
	name_index_free(&symbols->by_stem);
	vec_free(&symbols->by_address);
	arena_free(&symbols->arena);
	free(symbols);
}

void kernel_symbols_use_memo(struct kernel_symbols *symbols, struct symbol_memo *memo)
{
	symbols->memo = memo;
}

/* A function and the compiler's copies of it differ only after a dot. */
static size_t stem_length(const char *name)
{
	return strchrnul(name, '.') - name;
}

/* Ends the next word in place. It is empty at the end of the line. */
static const char *take_word(char **rest)
{
	char *word = *rest, *end;

	while (*word == '[' || (*word && (unsigned char)*word <= ' '))
		word++;
	for (end = word; (unsigned char)*end > ' ' && *end != ']';)
		end++;
	*rest = end + (*end != '\0');
	*end = '\0';
	return word;
}

/*
 * The letter is that of the section. Some kernels have a .data that is flagged as executable, and
 * so list variables with a T. But nothing between the kernel's text and its init text is code.
 */
static bool is_code(struct kernel_symbols *symbols, char letter, const char *name,
		    bool is_in_module)
{
	bool was_past_text = symbols->is_past_text;

	if (is_in_module || !strcmp(name, "_sinittext"))
		symbols->is_past_text = false;
	else if (!strcmp(name, "_etext"))
		symbols->is_past_text = true;
	return strchr("tTwW", letter) && !(was_past_text && symbols->is_past_text);
}

/* "ffffffffc0001000 t name\t[module]" */
static void add_line(struct kernel_symbols *symbols, char *line)
{
	uint64_t address = strtoull(line, &line, 16);
	char type = *take_word(&line);
	const char *name = take_word(&line), *module = take_word(&line);

	if (!*name)
		return;

	bool is_function = is_code(symbols, type, name, *module);

	module = *module ? module : "vmlinux";
	if (strcmp(module, symbols->module) != 0)
		symbols->module = arena_strdup(&symbols->arena, module);

	struct kernel_symbol *symbol = arena_new(&symbols->arena, struct kernel_symbol);

	*symbol = (struct kernel_symbol){ address, arena_strdup(&symbols->arena, name),
					  symbols->module, is_function,
					  .line = symbols->listed.count };
	name_index_add(&symbols->by_stem, name, stem_length(name), symbol->line);
	vec_push(&symbols->listed, symbol);
}

static bool read_line(struct kernel_symbols *symbols)
{
	char line[LONGEST_LINE];

	if (!symbols->unread)
		return false;
	if (fgets_unlocked(line, sizeof(line), symbols->unread)) {
		add_line(symbols, line);
		return true;
	}
	fclose(symbols->unread);
	symbols->unread = NULL;
	return false;
}

const struct kernel_symbol *kernel_symbols_get(struct kernel_symbols *symbols, size_t index)
{
	while (index >= symbols->listed.count)
		if (!read_line(symbols))
			return NULL;
	return symbols->listed.items[index];
}

static bool is_named(const struct kernel_symbol *symbol, const char *module, const char *name)
{
	return !strcmp(symbol->name, name) && (!module || !strcmp(symbol->module, module));
}

static struct symbol_answer ask(struct kernel_symbols *symbols, const char *verb,
				symbol_search *search, const char *module, const char *name)
{
	if (!symbols->memo)
		return search(symbols, module, name);

	autofree char *question = xasprintf("%s %s`%s", verb, module ?: "*", name);
	struct symbol_answer answer;

	if (!symbols->memo->recall(symbols->memo, question, &answer)) {
		answer = search(symbols, module, name);
		symbols->memo->keep(symbols->memo, question, answer);
	}
	return answer;
}

static struct symbol_answer search_first(struct kernel_symbols *symbols, const char *module,
					 const char *name)
{
	const struct kernel_symbol *symbol;

	name_index_each(link, &symbols->by_stem, name, stem_length(name))
		if (is_named(symbols->listed.items[link->number], module, name))
			return (struct symbol_answer){
				.symbol = symbols->listed.items[link->number]
			};
	while ((symbol = kernel_symbols_get(symbols, symbols->listed.count)))
		if (is_named(symbol, module, name))
			break;
	return (struct symbol_answer){ .symbol = symbol };
}

const struct kernel_symbol *kernel_symbols_find(struct kernel_symbols *symbols, const char *module,
						const char *name)
{
	return ask(symbols, "first", search_first, module, name).symbol;
}

static struct symbol_answer count_functions(struct kernel_symbols *symbols, const char *module,
					    const char *name)
{
	struct symbol_answer answer = { 0 };

	kernel_symbols_get(symbols, SIZE_MAX);
	name_index_each(link, &symbols->by_stem, name, stem_length(name))
		answer.count += symbols->listed.items[link->number]->is_code &&
				is_named(symbols->listed.items[link->number], module, name);
	return answer;
}

size_t kernel_symbols_count(struct kernel_symbols *symbols, const char *name)
{
	return ask(symbols, "count", count_functions, "vmlinux", name).count;
}

static bool is_whole_copy(const struct kernel_symbol *symbol, const char *name)
{
	if (!symbol->is_code || !text_starts_with(symbol->name, name))
		return false;

	const char *suffix = symbol->name + strlen(name);

	return (text_starts_with(suffix, ".isra.") || text_starts_with(suffix, ".constprop.")) &&
	       !strstr(suffix, ".cold") && !strstr(suffix, ".part.");
}

static struct symbol_answer search_copies(struct kernel_symbols *symbols, UNUSED const char *module,
					  const char *name)
{
	struct symbol_answer answer = { 0 };

	kernel_symbols_get(symbols, SIZE_MAX);
	name_index_each(link, &symbols->by_stem, name, stem_length(name)) {
		if (is_whole_copy(symbols->listed.items[link->number], name)) {
			answer.symbol = symbols->listed.items[link->number];
			answer.count++;
		}
	}
	return answer;
}

const struct kernel_symbol *kernel_symbols_find_copy(struct kernel_symbols *symbols,
						     const char *name, size_t *count)
{
	struct symbol_answer answer = ask(symbols, "copies", search_copies, NULL, name);

	*count = answer.count;
	return answer.symbol;
}

/* Of several names for one address, the kernel lists its favourite first. That one sorts last. */
static int compare_symbols(const void *left, const void *right)
{
	const struct kernel_symbol *a = *(struct kernel_symbol *const *)left;
	const struct kernel_symbol *b = *(struct kernel_symbol *const *)right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return a->line < b->line ? 1 : -1;
}

static void sort_by_address(struct kernel_symbols *symbols)
{
	while (read_line(symbols))
		continue;
	vec_each(symbol, &symbols->listed)
		vec_push(&symbols->by_address, *symbol);
	if (symbols->by_address.count)
		qsort(symbols->by_address.items, symbols->by_address.count,
		      sizeof(*symbols->by_address.items), compare_symbols);
}

const struct kernel_symbol *kernel_symbols_at(struct kernel_symbols *symbols, uint64_t address)
{
	if (!symbols->by_address.count)
		sort_by_address(symbols);

	size_t low = 0, high = symbols->by_address.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols->by_address.items[middle]->address <= address)
			low = middle + 1;
		else
			high = middle;
	}

	const struct kernel_symbol *symbol = low ? symbols->by_address.items[low - 1] : NULL;

	if (!symbol || symbol->address < LOWEST_KERNEL_ADDRESS ||
	    address - symbol->address > LARGEST_SYMBOL)
		return NULL;
	return symbol;
}
