#include "backend-tracefs/system/kept_symbols.h"

#include <dirent.h>
#include <inttypes.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "dcore/base/arena.h"
#include "dcore/base/table.h"

/* Each new question searches the cache. For more of them, reading kallsyms is no slower. */
enum {
	MOST_QUESTIONS = 256
};

struct kept_symbols {
	struct symbol_memo memo;
	struct boot_cache *cache;
	uint64_t text; /* the address of _stext */
	struct strbuf
		modules; /* "/NAME/INODE/" for each: a module that is loaded again has another */
	uint64_t modules_hash;
	struct table answers; /* this run's, by question */
	struct arena arena;
};

static struct kept_symbols *kept_of(struct symbol_memo *memo)
{
	return CONTAINER_OF(memo, struct kept_symbols, memo);
}

/* NULL if the question is not one for the cache. */
static char *key_for(const struct kept_symbols *kept, const char *question)
{
	if (kept->answers.count >= MOST_QUESTIONS || strpbrk(question, "=\n"))
		return NULL;
	return xasprintf("symbols %016" PRIx64 " %s", kept->modules_hash, question);
}

static void note(struct kept_symbols *kept, const char *question, struct symbol_answer answer)
{
	*(struct symbol_answer *)table_insert(&kept->answers, question, strlen(question), NULL) =
		answer;
}

/* "COUNT", and for a symbol " DISTANCE IS_CODE MODULE NAME". */
static bool parse_answer(struct kept_symbols *kept, const char *value, struct symbol_answer *answer)
{
	char *rest = arena_strndup(&kept->arena, value, strcspn(value, "\n"));
	struct kernel_symbol symbol = { 0 };

	*answer = (struct symbol_answer){ .count = strtoul(rest, &rest, 10) };
	if (!*rest)
		return true;
	symbol.address = kept->text + strtoull(rest, &rest, 16);
	symbol.is_code = strtoul(rest, &rest, 10);
	strsep(&rest, " ");
	symbol.module = strsep(&rest, " ");
	symbol.name = rest;
	answer->symbol = arena_copy(&kept->arena, &symbol, sizeof(symbol));
	return symbol.name;
}

static bool recall(struct symbol_memo *memo, const char *question, struct symbol_answer *answer)
{
	struct kept_symbols *kept = kept_of(memo);
	const struct symbol_answer *known = table_find(&kept->answers, question, strlen(question));

	if (known) {
		*answer = *known;
		return true;
	}

	autofree char *key = key_for(kept, question);
	const char *value = key ? boot_cache_find_value(kept->cache, key) : NULL;

	if (!value || !parse_answer(kept, value, answer))
		return false;
	note(kept, question, *answer);
	return true;
}

/* Not so if it is in a module that came after the listing, or in code that the kernel has made. */
static bool lasts(const struct kept_symbols *kept, const struct kernel_symbol *symbol)
{
	autofree char *entry = xasprintf("/%s/", symbol->module);

	return !strcmp(symbol->module, "vmlinux") || strstr(kept->modules.bytes, entry);
}

static void keep(struct symbol_memo *memo, const char *question, struct symbol_answer answer)
{
	struct kept_symbols *kept = kept_of(memo);
	const struct kernel_symbol *symbol = answer.symbol;
	autofree char *key = key_for(kept, question);
	STRBUF(value);

	if (!key || (symbol && !lasts(kept, symbol)))
		return;
	note(kept, question, answer);
	strbuf_printf(&value, "%zu", answer.count);
	if (symbol)
		strbuf_printf(&value, " %" PRIx64 " %d %s %s", symbol->address - kept->text,
			      symbol->is_code, symbol->module, symbol->name);
	boot_cache_add_value(kept->cache, key, value.bytes);
}

static void free_memo(struct symbol_memo *memo)
{
	struct kept_symbols *kept = kept_of(memo);

	strbuf_free(&kept->modules);
	table_free(&kept->answers);
	arena_free(&kept->arena);
	free(kept);
}

static void list_modules(const char *path, struct strbuf *modules)
{
	DIR *folder = opendir(path);

	if (!folder)
		return;
	for (struct dirent *entry; (entry = readdir(folder));)
		if (entry->d_name[0] != '.')
			strbuf_printf(modules, "/%s/%" PRIu64 "/", entry->d_name,
				      (uint64_t)entry->d_ino);
	closedir(folder);
}

void kept_symbols_attach(struct kernel_symbols *symbols, struct boot_cache *cache,
			 const char *modules)
{
	struct kept_symbols kept = { { recall, keep, free_memo },
				     cache,
				     .answers = TABLE_OF(struct symbol_answer) };

	/* First, so that no symbol is older than the listing. It has built-in modules too. */
	list_modules(modules, &kept.modules);

	const struct kernel_symbol *text = kernel_symbols_find(symbols, "vmlinux", "_stext");

	if (!kept.modules.length || !text || !text->address) {
		strbuf_free(&kept.modules);
		return;
	}
	kept.text = text->address;
	kept.modules_hash = XXH3_64bits(kept.modules.bytes, kept.modules.length);
	kernel_symbols_use_memo(symbols, memcpy(xmalloc(sizeof(kept)), &kept, sizeof(kept)));
}
