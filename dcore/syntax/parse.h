/*
 * parse.h - from D text to a syntax tree.
 *
 * Parsing also does what the text asks to be done as it is read: it expands macro arguments and
 * obeys #pragma. No tree is deeper than MAX_NESTING.
 */
#pragma once

#include "dcore/base/table.h"
#include "dcore/options/options.h"
#include "dcore/syntax/ast.h"
#include "dcore/syntax/process_ids.h"
#include "dcore/syntax/source.h"
#include "dcore/syntax/token.h"

enum {
	MAX_SOURCE_BYTES = 4 << 20,
	MAX_NESTING = 500,
	MAX_MEMBERS = 4096, /* of a struct, a union or a translator */
};

/* What the sources of one program share. */
struct syntax {
	struct arena *arena;
	struct diag *diag;
	struct options *options;
	char *const *arguments; /* $0, $1, ... */
	size_t argument_count;
	int64_t target;
	unsigned word_size;
	struct process_ids ids;
	bool used_last_argument;
	bool has_hash_comments; /* as SystemTap's generator allows in a file of providers */
	/* (x) - 1 is a cast if x is a type. This maps each name met so far to whether it is one. */
	struct table names;
	/* Optional. Asked about any other name, and only where the grammar cannot tell. */
	bool (*is_foreign_type)(struct syntax *syntax, const char *name);
};

/*
 * The tree points into a copy of the text, which is in the arena. `unit` starts zeroed. After a
 * failure it holds what was parsed whole before the error.
 */
int parse_source(struct syntax *syntax, const struct source *source, struct ast_unit *unit);
/* Text such as "struct file *". */
struct ast_type *parse_type_text(struct syntax *syntax, const char *text);
