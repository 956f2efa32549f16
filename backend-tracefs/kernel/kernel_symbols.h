/* kernel_symbols.h - kallsyms, read only as far as a question needs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct kernel_symbol {
	uint64_t address; /* 0 where the kernel hides them */
	const char *name;
	const char *module; /* "vmlinux" for the kernel itself */
	bool is_code;
	uint32_t line;
};

/* Per-CPU variables are listed by their offsets, which are below this. */
enum {
	LOWEST_KERNEL_ADDRESS = 1 << 20
};

struct symbol_answer {
	const struct kernel_symbol *symbol; /* or NULL */
	size_t count;
};

/* What earlier runs have found by name, for which the kernel would have to list most symbols. */
struct symbol_memo {
	bool (*recall)(struct symbol_memo *memo, const char *question,
		       struct symbol_answer *answer);
	void (*keep)(struct symbol_memo *memo, const char *question, struct symbol_answer answer);
	void (*free)(struct symbol_memo *memo);
};

struct kernel_symbols;

/* Takes over the stream, which may be NULL. */
struct kernel_symbols *kernel_symbols_create(FILE *kallsyms);
void kernel_symbols_free(struct kernel_symbols *symbols);
/* Takes over the memo. */
void kernel_symbols_use_memo(struct kernel_symbols *symbols, struct symbol_memo *memo);
/* `module` is NULL for any. */
const struct kernel_symbol *kernel_symbols_find(struct kernel_symbols *symbols, const char *module,
						const char *name);
/* How many functions of the kernel itself have the name. It may read all the symbols. */
size_t kernel_symbols_count(struct kernel_symbols *symbols, const char *name);
/* One of the compiler's whole copies of a function, such as "name.isra.0"; and how many it made. */
const struct kernel_symbol *kernel_symbols_find_copy(struct kernel_symbols *symbols,
						     const char *name, size_t *count);
/* Every symbol in turn, for an index from 0; then NULL. */
const struct kernel_symbol *kernel_symbols_get(struct kernel_symbols *symbols, size_t index);
/* The symbol that an address lies in, or NULL. After one call, nothing changes what it reads. */
const struct kernel_symbol *kernel_symbols_at(struct kernel_symbols *symbols, uint64_t address);
